//! NEXMark's events, with the fields that a query here needs.

#[derive(Clone)]
pub enum Event {
    Person { time: i64, id: u64, name: String, city: String, state: String },
    Auction { time: i64, id: u64, seller: u64, category: u64 },
    Bid { time: i64, auction: u64, bidder: u64, price: u64, extra: String },
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn next(&mut self) -> &'a [u8] {
        let end = memchr::memchr(b',', self.0).unwrap_or(self.0.len());
        let field = &self.0[..end];
        self.0 = self.0.get(end + 1..).unwrap_or_default();
        field
    }

    fn skip(&mut self, count: usize) -> &mut Self {
        for _ in 0..count {
            self.next();
        }
        self
    }

    fn number(&mut self) -> Option<u64> {
        let digits = self.next();
        let add = |sum: u64, digit: &u8| {
            digit.is_ascii_digit().then(|| 10 * sum + u64::from(digit - b'0'))
        };
        digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
    }

    fn text(&mut self) -> String {
        String::from_utf8_lossy(self.next()).into_owned()
    }
}

impl Event {
    /// A bid's `extra` is left empty unless `with_extra` is true.
    pub fn parse(line: &[u8], with_extra: bool) -> Option<Event> {
        let mut fields = Fields(line);
        let kind = fields.next();
        let (time, id) = (fields.number()? as i64, fields.number()?);
        match kind {
            b"B" => Some(Event::Bid {
                time,
                auction: id,
                bidder: fields.number()?,
                price: fields.number()?,
                extra: if with_extra { fields.skip(2).text() } else { String::new() },
            }),
            b"P" => Some(Event::Person {
                time,
                id,
                name: fields.text(),
                city: fields.skip(2).text(),
                state: fields.text(),
            }),
            b"A" => Some(Event::Auction {
                time,
                id,
                seller: fields.skip(5).number()?,
                category: fields.number()?,
            }),
            _ => None,
        }
    }

    pub fn time(&self) -> i64 {
        match self {
            Event::Person { time, .. } | Event::Auction { time, .. } | Event::Bid { time, .. } => {
                *time
            }
        }
    }
}
