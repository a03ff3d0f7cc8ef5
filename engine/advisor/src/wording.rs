//! Figures as messages show them.

/// To three significant digits or so, with commas.
pub fn count(number: f64) -> String {
    let exact = number.round() as u64;
    let unit = 10u64.pow(exact.checked_ilog10().unwrap_or(0).saturating_sub(2));
    let digits = (exact.saturating_add(unit / 2) / unit * unit).to_string();
    let mut shown = String::new();
    for (at, digit) in digits.chars().enumerate() {
        shown.extend((at > 0 && (digits.len() - at).is_multiple_of(3)).then_some(','));
        shown.push(digit);
    }
    shown
}

/// In binary units under BigQuery's names for them.
pub fn size(bytes: u64) -> String {
    let steps = (bytes.checked_ilog2().unwrap_or(0) / 10).min(3);
    let tenths = (bytes.saturating_mul(10) + (1 << (10 * steps)) / 2) >> (10 * steps);
    match steps {
        0 => format!("{bytes} B"),
        _ => format!("{}.{} {}", tenths / 10, tenths % 10, ["KB", "MB", "GB"][steps as usize - 1]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_rounded() {
        assert_eq!([0.0, 999.4, 1234.0, 99_960.0].map(count), ["0", "999", "1,230", "100,000"]);
        assert_eq!([0, 1023, 1536, 10 << 20].map(size), ["0 B", "1023 B", "1.5 KB", "10.0 MB"]);
    }
}
