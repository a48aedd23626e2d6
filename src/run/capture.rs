//! The head and the tail of a stream, in bounded memory.

#[derive(Debug, Clone, Default)]
pub struct Capture {
    /// How much of each end is kept.
    limit: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
}

impl Capture {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(self.limit - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        if self.tail.len() > self.limit.saturating_mul(2) {
            self.tail.drain(..self.tail.len() - self.limit);
        }
    }

    /// Whether the middle was dropped.
    pub fn is_cut(&self) -> bool {
        self.total > (self.head.len() + self.tail.len()) as u64
    }

    pub fn text(&self) -> String {
        let dropped = self.total - (self.head.len() + self.tail.len()) as u64;
        let gap = if self.is_cut() { format!("\n[{dropped} bytes left out]\n") } else { String::new() };
        String::from_utf8_lossy(&[&self.head, gap.as_bytes(), &self.tail].concat()).into_owned()
    }
}

/// The last `most` bytes of `text`, or a few less.
pub fn tail(text: &str, most: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(most))..]
}
