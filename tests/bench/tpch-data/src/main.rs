//! `tpch-data SCALE FOLDER` writes each table as CSV, each query's template, and its answer at scale 1.

use std::error::Error;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use tpchgen::q_and_a::QueryAndAnswer;
use tpchgen::{csv, generators};

fn write_table(
    folder: &Path,
    name: &str,
    header: &str,
    mut rows: impl Iterator<Item = impl Display>,
) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(folder.join(format!("{name}.csv")))?);
    writeln!(file, "{header}")?;
    rows.try_for_each(|row| writeln!(file, "{row}"))?;
    file.flush()
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, scale, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: tpch-data SCALE FOLDER".into());
    };
    let (scale, folder): (f64, _) = (scale.parse()?, Path::new(folder));
    fs::create_dir_all(folder)?;
    macro_rules! tables {
        ($($name:literal: $generator:ident, $row:ident;)*) => {$(
            write_table(folder, $name, csv::$row::header(), generators::$generator::new(scale, 1, 1).iter().map(csv::$row::new))?;
        )*};
    }
    tables! {
        "region": RegionGenerator, RegionCsv;
        "nation": NationGenerator, NationCsv;
        "supplier": SupplierGenerator, SupplierCsv;
        "customer": CustomerGenerator, CustomerCsv;
        "part": PartGenerator, PartCsv;
        "partsupp": PartSuppGenerator, PartSuppCsv;
        "orders": OrderGenerator, OrderCsv;
        "lineitem": LineItemGenerator, LineItemCsv;
    }
    for number in 1..=22 {
        let pair = QueryAndAnswer::new(number, 1.0)?;
        fs::write(folder.join(format!("q{number}.sql")), pair.query())?;
        fs::write(folder.join(format!("q{number}.answer")), pair.answer())?;
    }
    Ok(())
}
