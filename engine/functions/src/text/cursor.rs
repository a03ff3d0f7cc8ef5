//! The text that a parser has yet to read.

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    #[inline]
    pub fn next_byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }

    #[inline]
    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|byte| test(**byte)).count())
    }

    pub fn rest(&mut self) -> &'a str {
        str::from_utf8(self.take(usize::MAX)).unwrap_or_default()
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.next_byte().is_some()
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    /// Reads `word` in any letter case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_next = self.0.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        self.take(if is_next { word.len() } else { 0 });
        is_next
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        self.take_while(|byte| byte.is_ascii_whitespace());
    }

    /// 1 for `+` and -1 for `-`.
    #[inline]
    pub fn sign(&mut self) -> Option<i64> {
        if self.eat(b'-') { Some(-1) } else { self.eat(b'+').then_some(1) }
    }

    #[inline]
    pub fn digits(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_digit())
    }

    /// A number of `fewest` to `most` digits, where `most` is at most 18.
    #[inline]
    pub fn number(&mut self, fewest: usize, most: usize) -> Option<i64> {
        let (mut value, mut count) = (0, 0);
        while let Some(digit) = self.0.get(count).filter(|byte| count < most && byte.is_ascii_digit()) {
            value = value * 10 + i64::from(digit - b'0');
            count += 1;
        }
        (count >= fewest).then(|| self.take(count)).map(|_| value)
    }

    /// Up to `most` digits after a decimal point, as microseconds.
    #[inline]
    pub fn micros(&mut self, most: usize) -> Option<i64> {
        let before = self.0.len();
        let value = self.number(1, most.min(6))?;
        Some(value * super::POWERS_OF_TEN[6 - (before - self.0.len())] as i64)
    }
}
