//! The tokens of protobuf text.

/// What is wrong, and at which byte.
#[derive(Debug)]
pub(crate) struct Fault {
    pub offset: usize,
    pub message: String,
}

impl Fault {
    /// Prefixes the message with its line and column in `text`.
    pub(super) fn in_text(self, text: &[u8]) -> String {
        let before = &text[..self.offset];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        format!("line {line}, column {column}: {}", self.message)
    }
}

pub(super) type Result<T> = std::result::Result<T, Fault>;

const IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'+' | b'-'..=b'/');
        byte += 1;
    }
    table
};

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    pub offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let offset = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Self { text, offset }
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        match *self.text.get(self.offset)? {
            b'\t'..=b'\r' | b' ' | b'#' => self.skip_blanks(),
            byte => Some(byte),
        }
    }

    fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            // Half of a dump is indentation, which is counted 16 bytes at a time.
            if let Some(&chunk) = self.text[self.offset..].first_chunk() {
                let others = u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
                self.offset += others.trailing_zeros() as usize / 8;
            }
            match *self.text.get(self.offset)? {
                b' ' | b'\t'..=b'\r' => self.offset += 1,
                b'#' => drop(self.take_while(|byte| byte != b'\n' && byte != b'\r')),
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == Some(punctuation);
        self.offset += usize::from(found);
        found
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.offset..];
        let length = rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    /// A name or a number, in ASCII.
    #[inline]
    pub fn word_bytes(&mut self, expected: &str) -> Result<&'a [u8]> {
        self.peek();
        match self.take_while(|byte| IS_IN_WORD[usize::from(byte)]) {
            [] => Err(self.expected(expected)),
            word => Ok(word),
        }
    }

    pub fn word(&mut self, expected: &str) -> Result<&'a str> {
        Ok(str::from_utf8(self.word_bytes(expected)?).unwrap_or_default())
    }

    pub fn at_string(&mut self) -> bool {
        matches!(self.peek(), Some(b'"' | b'\''))
    }

    /// Appends the bytes of a string, which may be written as several in a row.
    pub fn string(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if !self.at_string() {
            return Err(self.expected("a quoted string"));
        }
        while let Some(quote @ (b'"' | b'\'')) = self.peek() {
            self.offset += 1;
            loop {
                let plain = self.take_while(|byte| byte != quote && byte != b'\\' && byte != b'\n');
                self.make_room(out, plain.len())?;
                match plain {
                    [] => {}
                    [only] => out.push(*only),
                    _ => out.extend_from_slice(plain),
                }
                match self.text.get(self.offset) {
                    None => {
                        return Err(
                            self.fault("the file ends inside a string; it may be truncated")
                        );
                    }
                    Some(b'\n') => return Err(self.fault("the line ends inside a string")),
                    Some(b'\\') => self.escape(out)?,
                    Some(_) => break,
                }
            }
            self.offset += 1;
        }
        Ok(())
    }

    /// Reserves `bytes`, and a little for what follows, so that running out of memory is a fault.
    pub fn make_room(&self, out: &mut Vec<u8>, bytes: usize) -> Result<()> {
        const SPARE: usize = 512;
        out.try_reserve(bytes + SPARE).map_err(|_| self.fault("out of memory"))
    }

    fn escape(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.offset += 1;
        let Some(&letter) = self.text.get(self.offset) else { return Ok(()) };
        self.offset += usize::from(!letter.is_ascii_digit());
        let byte = match letter {
            b'0'..=b'7' => self.digits(8, 3),
            b'x' | b'X' => self.digits(16, 2),
            b'u' | b'U' => {
                let code =
                    self.digits(16, if letter == b'u' { 4 } else { 8 }).and_then(char::from_u32);
                let character =
                    code.ok_or_else(|| self.fault("this escape is not a Unicode character"))?;
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                return Ok(());
            }
            b'\\' | b'"' | b'\'' | b'?' => Some(letter.into()),
            _ => b"abtnvfr".iter().position(|&known| known == letter).map(|index| 7 + index as u32),
        };
        let byte = byte.and_then(|byte| u8::try_from(byte).ok());
        out.push(byte.ok_or_else(|| self.fault("this is not an escape of protobuf text"))?);
        Ok(())
    }

    fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let mut value = None;
        for &byte in self.text[self.offset..].iter().take(most) {
            let Some(digit) = char::from(byte).to_digit(radix) else { break };
            value = Some(value.unwrap_or(0) * radix + digit);
            self.offset += 1;
        }
        value
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { offset: self.offset, message: message.into() }
    }

    #[cold]
    pub fn expected(&mut self, wanted: &str) -> Fault {
        let message = match self.peek() {
            None => format!("expected {wanted}, but the file ends here; it may be truncated"),
            Some(byte) if byte.is_ascii_graphic() => {
                format!("expected {wanted}, found `{}`", char::from(byte))
            }
            Some(byte) => format!(
                "expected {wanted}, found the byte {byte:#04x}; text must be UTF-8, and ASCII outside strings"
            ),
        };
        self.fault(message)
    }
}
