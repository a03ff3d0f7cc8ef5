//! Works out a CSV file's layout from its start: the delimiter, what stands above the data, and the columns.

use super::scanner::{Cell, Dialect, Fields, Row};
use crate::names::{check_column_count, name_key};
use crate::options::{ReadOptions, Wanted, delimiter_byte};
use crate::text::column::Column;
use crate::text::spelling::{Reading, Spelling};
use std::collections::BTreeMap;
use std::rc::Rc;
use tabquery_columns::{Error, Result, Type};

/// The comma comes last and loses ties, because it is the likeliest to appear inside values.
const DELIMITERS: [u8; 4] = *b"\t;|,";
const SAMPLE_ROWS: usize = 500;
const MOST_TITLE_ROWS: usize = 20;

pub struct Layout {
    /// The bytes and the rows above the data.
    pub preamble: usize,
    pub skipped_rows: usize,
    pub header: Option<Vec<String>>,
    /// Fields in a row, not counting empty ones at the end of every row.
    pub width: usize,
    pub has_trailing_delimiter: bool,
}

/// A row that is not blank.
struct Sampled {
    cells: Vec<Vec<u8>>,
    /// Counting blank rows too.
    number: usize,
    end: usize,
}

impl Sampled {
    fn filled(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.cells.iter().map(|cell| cell.trim_ascii()).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// The fields up to the last filled one.
    fn extent(&self) -> usize {
        self.filled().last().map_or(0, |(at, _)| at + 1)
    }

    fn headings(&self) -> Vec<String> {
        self.cells.iter().map(|cell| String::from_utf8_lossy(cell.trim_ascii()).into_owned()).collect()
    }
}

/// The rows of `text`, leaving out the empty ones inside a CRLF.
pub fn rows_of(text: &[u8], fields: &Fields) -> Vec<Row> {
    let is_inside_crlf =
        |row: &Row| text[..fields.start(*row)].ends_with(b"\r") && text[fields.start(*row)..].starts_with(b"\n");
    fields.rows.iter().copied().filter(|row| !is_inside_crlf(row)).collect()
}

/// The commonest of `counts`, and how often it occurs.
fn mode(counts: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut tally = BTreeMap::new();
    counts.for_each(|count| *tally.entry(count).or_insert(0) += 1);
    tally.into_iter().max_by_key(|(_, times)| *times).unwrap_or((0, 0))
}

/// Chooses the delimiter that splits the most rows into the same number of fields.
pub fn find_dialect(text: &[u8], is_last: bool, options: &ReadOptions) -> Result<Dialect> {
    let quote = match options.quote.as_deref().map(str::as_bytes) {
        None => Some(b'"'),
        Some([]) => None,
        Some([quote]) if !matches!(quote, b'\n' | b'\r') => Some(*quote),
        Some(_) => return Err(Error::invalid("The quote must be one ASCII character, or empty")),
    };
    let given = options.field_delimiter.as_deref().map(delimiter_byte).transpose()?;
    if given.is_some() && given == quote {
        return Err(Error::invalid("The field delimiter and the quote must differ"));
    }
    let mut fields = Fields::default();
    let mut best = (0, Dialect { delimiter: given.unwrap_or(b','), quote, is_padded: false });
    for delimiter in given.map_or(DELIMITERS.to_vec(), |given| vec![given]) {
        let mut dialect = Dialect { delimiter, quote, is_padded: true };
        fields.scan(text, is_last, dialect);
        let skipped = options.skip_leading_rows.unwrap_or(0).saturating_sub(1);
        let all = rows_of(text, &fields).into_iter().skip(skipped);
        let rows: Vec<Row> =
            all.filter(|row| row.count > 1 || !fields.range(*row, 0).is_empty()).take(SAMPLE_ROWS).collect();
        let ranges = |row: Row| {
            (0..row.count as usize).map(move |column| (row, column)).map(|(row, column)| fields.range(row, column))
        };
        let is_sound = |row: &&Row| ranges(**row).all(|range| !matches!(dialect.cell(text, range), Cell::Malformed));
        let (width, score) =
            mode(rows.iter().filter(is_sound).map(|row| row.count as usize).filter(|count| *count > 1));
        // Given enough rows, the first is left out, as a header may be spaced otherwise.
        let data = || rows.iter().filter(|row| row.count as usize == width).skip(usize::from(score > 2));
        // A character that only a few rows have is part of their values.
        let is_common = rows.iter().take(MOST_TITLE_ROWS).any(|row| row.count > 1)
            && (rows.iter().rev().take_while(|row| row.count > 1).count() >= rows.len().min(2)
                || 2 * score > rows.len());
        if is_common && score > best.0 {
            let later_fields = || data().flat_map(|row| ranges(*row).skip(1)).filter(|range| !range.is_empty());
            dialect.is_padded = delimiter != b' '
                && later_fields().all(|range| text[range.start] == b' ' || Some(text[range.start]) == quote)
                && later_fields().any(|range| text[range.start] == b' ' && range.len() > 1);
            best = (score, dialect);
        }
    }
    Ok(best.1)
}

fn cells_at(rows: &[Sampled], at: usize) -> impl Iterator<Item = &[u8]> {
    rows.iter().filter_map(move |row| row.cells.get(at)).map(|cell| cell.trim_ascii())
}

struct Judge<'a> {
    spelling: &'a Spelling,
    readings: Rc<[Reading]>,
    null_markers: &'a [Vec<u8>],
}

impl Judge<'_> {
    /// Whether the values have a type other than STRING. Digits count even if they would be kept as text.
    fn is_typed<'a>(&self, cells: impl Iterator<Item = &'a [u8]>) -> bool {
        let mut column = Column::guessed(self.readings.clone());
        let mut has_only_digits = true;
        for cell in cells.filter(|cell| !cell.is_empty() && !self.null_markers.iter().any(|marker| marker == cell)) {
            has_only_digits &= cell.iter().all(u8::is_ascii_digit);
            if column.read(cell, self.spelling, &|| 0).is_none() {
                column.widen(cell, self.spelling, &|| 0);
            }
        }
        *column.ty() != Type::String || (has_only_digits && !column.is_blank)
    }

    fn has_text_over_values(&self, row: &Sampled, below: &[Sampled]) -> bool {
        let is_marker =
            |cell: &[u8]| ["NA", "N/A", "NULL", "-"].iter().any(|marker| marker.as_bytes().eq_ignore_ascii_case(cell));
        let texts = row.filled().filter(|(_, cell)| !is_marker(cell) && !self.is_typed([*cell].into_iter()));
        texts
            .filter(|(_, cell)| !self.null_markers.iter().any(|marker| marker == cell))
            .any(|(at, _)| self.is_typed(cells_at(below, at)))
    }

    fn is_header(&self, row: &Sampled, below: &[Sampled]) -> bool {
        let column = |at: usize| cells_at(below, at);
        let typed: Vec<_> = row.filled().filter(|(_, cell)| self.is_typed([*cell].into_iter())).collect();
        if typed.is_empty() {
            return true;
        }
        // Headings such as 2023, 2024 or a run of dates: each is above the one before, and none recurs below.
        let is_period = |cell: &[u8]| matches!(cell, [b'1', b'8' | b'9', _, _] | [b'2', b'0', _, _]);
        let is_series = typed.iter().all(|(at, cell)| is_period(cell) && !column(*at).any(is_period))
            && typed.windows(2).all(|pair| pair[0].1 != pair[1].1);
        (is_series && !below.is_empty())
            || self.has_text_over_values(row, below)
            || typed.iter().all(|(at, cell)| self.is_typed(column(*at)) && !self.is_typed(column(*at).chain([*cell])))
    }
}

/// Whether the row names at least half of the wanted columns.
fn names_columns(row: &Sampled, wanted: &[Wanted]) -> bool {
    let keys: std::collections::HashSet<String> = row.headings().iter().map(|heading| name_key(heading)).collect();
    let named = wanted.iter().filter(|column| keys.contains(&name_key(&column.name))).count();
    2 * named > wanted.len().min(row.extent()) && named > 0
}

/// `None` if `text` is too short to tell.
pub fn find_layout(
    (text, is_last): (&[u8], bool),
    dialect: Dialect,
    options: &ReadOptions,
    spelling: &Spelling,
    wanted: Option<&[Wanted]>,
) -> Result<Option<Layout>> {
    let mut fields = Fields::default();
    fields.scan(text, is_last, dialect);
    let rows = rows_of(text, &fields);
    let given_skip = options.skip_leading_rows;
    if !is_last && rows.len() < given_skip.unwrap_or(0).saturating_add(2) {
        return Ok(None);
    }
    let end_of = |count: usize| rows[..count.min(rows.len())].last().map_or(0, |row| fields.end(*row).min(text.len()));
    let mut sample = Vec::new();
    for (index, row) in rows.iter().enumerate().skip(given_skip.unwrap_or(0).saturating_sub(1)) {
        check_column_count(row.count as usize - 1)?;
        let cells = (0..row.count as usize).map(|column| dialect.value(text, fields.range(*row, column))).collect();
        let sampled = Sampled { cells, number: index + 1, end: end_of(index + 1) };
        sample.extend(Some(sampled).filter(|sampled| sampled.extent() > 0));
        if sample.len() == SAMPLE_ROWS {
            break;
        }
    }
    if sample.is_empty() && !is_last {
        return Ok(None);
    }

    let null_markers = super::null_markers(options);
    let judge = Judge {
        spelling,
        readings: spelling.readings(&spelling.detectable_types()).into(),
        null_markers: &null_markers,
    };
    let is_header = |at: usize| match wanted {
        Some(wanted) => names_columns(&sample[at], wanted),
        None => judge.is_header(&sample[at], &sample[at + 1..]),
    };
    let header_at = match given_skip {
        Some(skip) => sample.first().is_some_and(|row| row.number == skip).then_some(0),
        None => {
            // A title fills few of the columns, and has a header below it.
            let widest = sample.iter().map(|row| row.filled().count()).max().unwrap_or(0);
            let usual_count = mode(sample.iter().skip(1).map(|row| row.cells.len())).0;
            let is_title = |row: &&Sampled| {
                let filled = row.filled().count();
                filled < widest
                    && (row.extent() == 1
                        || (2 * filled <= widest + 1 && row.extent() <= 2 && row.cells.len() < usual_count)
                        || (2 * filled <= widest && row.extent() == 2))
            };
            let titles = sample.iter().take(MOST_TITLE_ROWS).take_while(is_title).count();
            // Headings over groups of columns look like a header with gaps, so it takes types below to tell.
            let is_over_groups = sample.get(titles..).is_some_and(|rows| match rows {
                [groups, header, below @ ..] => {
                    2 * groups.filled().count() <= widest && judge.has_text_over_values(header, below)
                }
                _ => false,
            });
            [titles + usize::from(is_over_groups), 0].into_iter().find(|at| *at < sample.len() && is_header(*at))
        }
    };

    let header = header_at.map(|at| &sample[at]);
    let data = &sample[header_at.map_or(0, |at| at + 1)..];
    let count = header.or(data.first()).map_or(0, |row| row.cells.len());
    let extent = data.iter().chain(header).map(Sampled::extent).max().unwrap_or(0);
    let width = match (wanted, header) {
        (Some(wanted), None) => wanted.len(),
        (Some(wanted), Some(_)) if given_skip.is_some() => wanted.len(),
        _ => count.min(extent),
    };
    let is_trailed = |row: &Sampled| row.cells.len() > width && row.extent() <= width;
    Ok(Some(Layout {
        preamble: given_skip.map_or(header.map_or(0, |row| row.end), end_of),
        skipped_rows: given_skip.unwrap_or(header.map_or(0, |row| row.number)),
        header: header.map(Sampled::headings),
        width,
        has_trailing_delimiter: header.is_some_and(is_trailed) || (!data.is_empty() && data.iter().all(is_trailed)),
    }))
}
