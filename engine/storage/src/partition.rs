//! Which partition a row belongs to.

use serde::{Deserialize, Serialize};
use tabquery_columns::{MICROS_PER_DAY, Type};
use tabquery_functions::civil;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeUnit {
    Hour,
    Day,
    Month,
    Year,
}

/// Columns are positions in the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Partitioning {
    Time { column: usize, unit: TimeUnit },
    Ingestion { unit: TimeUnit },
    Range { column: usize, start: i64, end: i64, step: i64 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Partition {
    /// The table has no partitions.
    #[default]
    Whole,
    /// `__NULL__`.
    Null,
    /// `__UNPARTITIONED__`: keys outside the allowed range.
    Outside,
    /// Its first key: an integer, or microseconds since the epoch for any kind of time.
    From(i64),
}

/// 1960-01-01 to 2160-01-01, in days since the epoch.
const PARTITIONED_DAYS: std::ops::Range<i64> = -3653..69396;

impl TimeUnit {
    /// The start of the unit after the one that starts at `first`.
    pub fn next(self, first: i64) -> i64 {
        let longest = match self {
            TimeUnit::Hour => civil::HOUR,
            TimeUnit::Day => MICROS_PER_DAY,
            TimeUnit::Month => 31 * MICROS_PER_DAY,
            TimeUnit::Year => 366 * MICROS_PER_DAY,
        };
        self.floor(first + longest)
    }

    /// The start of the unit that holds `micros`.
    pub fn floor(self, micros: i64) -> i64 {
        let day = micros.div_euclid(MICROS_PER_DAY);
        let (year, month, _) = civil::date_parts(day);
        match self {
            TimeUnit::Hour => micros - micros.rem_euclid(MICROS_PER_DAY / 24),
            TimeUnit::Day => day * MICROS_PER_DAY,
            TimeUnit::Month => civil::days_of(year, month, 1) * MICROS_PER_DAY,
            TimeUnit::Year => civil::days_of(year, 1, 1) * MICROS_PER_DAY,
        }
    }
}

impl Partitioning {
    pub fn unit(&self) -> Option<TimeUnit> {
        if let Partitioning::Time { unit, .. } | Partitioning::Ingestion { unit } = self { Some(*unit) } else { None }
    }

    /// The inverse of [`Self::id_of`].
    pub fn partition_named(&self, id: &str) -> Option<Partition> {
        let part = |at: usize, length: usize, absent: i64| {
            id.get(at..at + length).map_or(Some(absent), |digits| digits.parse().ok())
        };
        let key = match self.unit() {
            _ if id == "__NULL__" => return Some(Partition::Null),
            _ if id == "__UNPARTITIONED__" => return Some(Partition::Outside),
            Some(_) => {
                let day = civil::date_from_parts(part(0, 4, 0)?, part(4, 2, 1)?, part(6, 2, 1)?)?;
                day * MICROS_PER_DAY + part(8, 2, 0)? * civil::HOUR
            }
            None => id.parse().ok()?,
        };
        Some(self.partition_of(&Type::Timestamp, Some(key))).filter(|partition| self.id_of(*partition) == id)
    }

    pub fn column_mut(&mut self) -> Option<&mut usize> {
        if let Partitioning::Time { column, .. } | Partitioning::Range { column, .. } = self {
            Some(column)
        } else {
            None
        }
    }

    pub fn column(&self) -> Option<usize> {
        match self {
            Partitioning::Time { column, .. } | Partitioning::Range { column, .. } => Some(*column),
            Partitioning::Ingestion { .. } => None,
        }
    }

    /// BigQuery's name for a partition, such as `20240131`.
    pub fn id_of(&self, partition: Partition) -> String {
        match (self, partition) {
            (_, Partition::Whole | Partition::Null) => "__NULL__".into(),
            (_, Partition::Outside) => "__UNPARTITIONED__".into(),
            (Partitioning::Range { .. }, Partition::From(key)) => key.to_string(),
            (Partitioning::Time { unit, .. } | Partitioning::Ingestion { unit }, Partition::From(micros)) => {
                let (year, month, day) = civil::date_parts(micros.div_euclid(MICROS_PER_DAY));
                let hour = micros.rem_euclid(MICROS_PER_DAY) / (MICROS_PER_DAY / 24);
                let digits = match unit {
                    TimeUnit::Year => 4,
                    TimeUnit::Month => 6,
                    TimeUnit::Day => 8,
                    TimeUnit::Hour => 10,
                };
                format!("{year:04}{month:02}{day:02}{hour:02}").chars().take(digits).collect()
            }
        }
    }

    /// The partition of a key of type `ty`.
    pub fn partition_of(&self, ty: &Type, key: Option<i64>) -> Partition {
        let Some(key) = key else { return Partition::Null };
        match *self {
            Partitioning::Range { start, end, step, .. } if (start..end).contains(&key) => {
                Partition::From(key - (key.abs_diff(start) % step.unsigned_abs().max(1)) as i64)
            }
            Partitioning::Range { .. } => Partition::Outside,
            Partitioning::Time { unit, .. } | Partitioning::Ingestion { unit } => {
                let micros = if *ty == Type::Date { key * MICROS_PER_DAY } else { key };
                let in_range = PARTITIONED_DAYS.contains(&micros.div_euclid(MICROS_PER_DAY));
                if in_range { Partition::From(unit.floor(micros)) } else { Partition::Outside }
            }
        }
    }
}
