//! Joins vectors end to end, keeping NULLs and faults.

use crate::job::{BoxFuture, Task};
use crate::{COPY_BLOCK, Data, Error, Faults, Lists, Native, Result, StringsBuilder, Type, Vector};
use crate::{match_fixed, memory};
use arrow_buffer::{BooleanBufferBuilder, NullBufferBuilder, ScalarBuffer};
use hashbrown::HashMap;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

impl Vector {
    /// Copies `parts` into one vector that holds on to nothing it does not use, except that strings
    /// stay in their dictionaries while that is the smaller form.
    pub fn concat(ty: &Type, parts: &[Vector]) -> Result<Vector> {
        match concat(ty, parts, None).as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(joined) => joined,
            Poll::Pending => Err(Error::internal("work without a task paused")),
        }
    }

    /// [`Self::concat`] for many rows: it can pause.
    pub async fn concat_many(ty: &Type, parts: &[Vector], task: &Task) -> Result<Vector> {
        concat(ty, parts, Some(task)).await
    }

    /// [`Self::take`] for many rows: it can pause.
    pub async fn take_many(&self, ty: &Type, rows: &[u32], task: &Task) -> Result<Vector> {
        // Picking in pieces costs a second copy, so it is kept for what would overrun a step.
        if rows.len() <= 1 << 21 {
            return Ok(self.take(rows));
        }
        let mut parts = Vec::new();
        for rows in rows.chunks(1 << 13) {
            parts.push(self.take(rows));
            task.checkpoint().await?;
        }
        Vector::concat_many(ty, &parts, task).await
    }
}

async fn each_part<'a>(parts: &'a [Vector], task: Option<&Task>, work: &mut dyn FnMut(&'a Vector)) -> Result<()> {
    for (number, part) in parts.iter().enumerate() {
        work(part);
        if let Some(task) = task.filter(|_| number % 8 == 7) {
            task.checkpoint().await?;
        }
    }
    Ok(())
}

fn concat<'a>(ty: &'a Type, parts: &'a [Vector], task: Option<&'a Task>) -> BoxFuture<'a, Result<Vector>> {
    Box::pin(async move {
        let len: usize = parts.iter().map(Vector::len).sum();
        if len == 0 {
            return Ok(Vector::from_values(ty, []));
        }
        if matches!(ty, Type::String | Type::Bytes | Type::Json)
            && let Some(coded) = concat_dictionaries(ty, parts, len, task).await?
        {
            return Ok(coded);
        }
        let mut flats = Vec::with_capacity(parts.len());
        each_part(parts, task, &mut |part| flats.push(part.flatten())).await?;
        let data = concat_flat(ty, &flats, len, task).await?;
        let mut nulls = NullBufferBuilder::new(len);
        for part in &flats {
            match &part.nulls {
                Some(valid) => nulls.append_buffer(valid),
                None => nulls.append_n_non_nulls(part.len),
            }
        }
        let faults = Faults::concat(flats.iter().map(|part| (part.faults.clone(), part.len)));
        Ok(Vector { faults, ..Vector::assemble(data, len, nulls.finish()) })
    })
}

async fn concat_dictionaries(ty: &Type, parts: &[Vector], len: usize, task: Option<&Task>) -> Result<Option<Vector>> {
    let mut bases: HashMap<*const Vector, u32> = HashMap::new();
    let (mut dictionaries, mut entries) = (Vec::new(), 0);
    for part in parts {
        let Some(values) = part.encoded_values() else { return Ok(None) };
        bases.entry(Rc::as_ptr(values)).or_insert_with(|| {
            dictionaries.push(Vector::clone(values));
            entries += values.len();
            (entries - values.len()) as u32
        });
    }
    if entries > len {
        return Ok(None);
    }
    memory::reserve_for::<u32>(len)?;
    let mut merged: Vec<u32> = Vec::with_capacity(len);
    each_part(parts, task, &mut |part| match &part.data {
        Data::Dictionary { codes, values } => {
            let base = bases[&Rc::as_ptr(values)];
            merged.extend(codes.iter().map(|code| code + base));
        }
        Data::Constant(single) => merged.resize(merged.len() + part.len, bases[&Rc::as_ptr(single)]),
        _ => {}
    })
    .await?;
    Ok(Some(Vector::dictionary(merged, &Rc::new(concat(ty, &dictionaries, task).await?))))
}

async fn concat_natives<T: Native>(parts: &[Vector], len: usize, task: Option<&Task>) -> Result<ScalarBuffer<T>> {
    memory::reserve_for::<T>(len)?;
    let mut values = Vec::with_capacity(len);
    each_part(parts, task, &mut |part| values.extend_from_slice(part.natives())).await?;
    Ok(values.into())
}

async fn concat_flat(ty: &Type, parts: &[Vector], len: usize, task: Option<&Task>) -> Result<Data> {
    Ok(match_fixed!(&parts[0].data, |_, wrap| wrap(concat_natives(parts, len, task).await?),
        Data::Bool(_) => {
            let mut bits = BooleanBufferBuilder::new(len);
            parts.iter().for_each(|part| bits.append_buffer(part.bools()));
            Data::Bool(bits.finish())
        }
        Data::Bytes(_) => {
            let bytes: u64 = parts.iter().map(|part| part.strings().ranges.total()).sum();
            memory::reserve(bytes + 4 * len as u64)?;
            let mut strings = StringsBuilder::with_capacity(len, bytes as usize + COPY_BLOCK);
            each_part(parts, task, &mut |part| strings.extend(part.strings())).await?;
            Data::Bytes(strings.finish())
        }
        Data::List(_) => {
            memory::reserve(parts.iter().map(|part| 12 * part.lists().ranges.total()).sum())?;
            let (mut offsets, mut elements) = (vec![0], Vec::new());
            each_part(parts, task, &mut |part| {
                part.lists().ranges.extend_offsets(&mut offsets);
                elements.push(part.lists().used_elements());
            })
            .await?;
            Data::List(Lists::new(offsets, concat(ty.children()[0], &elements, task).await?))
        }
        _ => {
            let mut joined = Vec::new();
            for (index, ty) in ty.children().into_iter().enumerate() {
                let fields = parts.iter().filter_map(|part| match &part.data {
                    Data::Struct(fields) => fields.get(index).cloned(),
                    _ => None,
                });
                joined.push(concat(ty, &fields.collect::<Vec<_>>(), task).await?);
            }
            Data::Struct(joined.into())
        }
    ))
}
