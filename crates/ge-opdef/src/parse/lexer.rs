//! Splits a header into tokens, leaving out comments, directives and `#if 0` blocks.

use std::ops::Range;

use logos::{Lexer, Logos};

use super::Problem;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"([ \t\r\n\f\x0B\u{A0}\u{3000}\u{FEFF}]|\\[ \t]*[\r\n])+")]
pub(super) enum TokenKind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"\.?[0-9]([0-9A-Za-z_.]|'[0-9]|[eE][+-])*")]
    Number,
    #[regex(r#"(u8)?"([^"\\\r\n]|\\[^\r]|\\\r\n?)*""#)]
    Text,
    #[token("R\"", raw_text)]
    RawText,
    #[regex(r"'([^'\\\r\n]|\\[^\r\n])'")]
    Character,
    #[token("//", rest_of_line)]
    LineComment,
    #[token("/*", block_comment)]
    BlockComment,
    #[token("#", directive)]
    Directive,
    // Real headers hold a full-width comma.
    #[regex("[,\u{FF0C}]")]
    Comma,
    #[regex(r"::|<<|>>|[-+*/%&|^~!<>(){}.;:]")]
    Symbol,
    Other,
}

/// The length of the line that starts `text`, which a final backslash continues.
fn line_length(text: &str) -> usize {
    let mut end = 0;
    while let Some(found) = text[end..].find(['\r', '\n']) {
        end += found;
        if !text[..end].ends_with('\\') {
            return end;
        }
        end += if text[end..].starts_with("\r\n") { 2 } else { 1 };
    }
    text.len()
}

fn rest_of_line(lexer: &mut Lexer<TokenKind>) {
    lexer.bump(line_length(lexer.remainder()));
}

/// Stops before a comment, which may run on past the directive's line.
fn directive(lexer: &mut Lexer<TokenKind>) {
    let line = &lexer.remainder()[..line_length(lexer.remainder())];
    let code = &line[..line.find("//").unwrap_or(line.len())];
    lexer.bump(
        code.find("/*")
            .filter(|&at| code[..at].matches('"').count().is_multiple_of(2))
            .unwrap_or(code.len()),
    );
}

fn block_comment(lexer: &mut Lexer<TokenKind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |at| at + 2));
}

fn raw_text(lexer: &mut Lexer<TokenKind>) -> Option<()> {
    let rest = lexer.remainder();
    // C++ allows a delimiter of 16 characters.
    let open = rest.bytes().take(17).position(|byte| byte == b'(')?;
    let close = format!("){}\"", &rest[..open]);
    lexer.bump(open + rest[open..].find(&close)? + close.len());
    Some(())
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
    /// The comments directly above the token, with their markers.
    pub comments: &'a str,
    /// Whether a conditional that depends on macros stands between this token and the one before.
    pub after_conditional: bool,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// Follows `#if 0` and `#if 1`. Both arms of any other conditional are read.
#[derive(Default)]
struct Conditionals {
    open: Vec<Conditional>,
    hiding: usize,
}

#[derive(Clone, Copy, Default)]
struct Conditional {
    /// The current arm is left out.
    hidden: bool,
    /// An arm has been taken, so later ones are left out.
    taken: bool,
    /// Some condition depends on macros.
    unknown: bool,
}

impl Conditionals {
    /// Returns whether the directive belongs to a conditional that cannot be decided.
    fn follow(&mut self, directive: &str) -> bool {
        let mut words = directive[1..].split_whitespace();
        let (keyword, condition) = (words.next().unwrap_or_default(), words.collect::<String>());
        let keyword = keyword.split('(').next().unwrap_or_default();
        let mut arm = match keyword {
            "if" | "ifdef" | "ifndef" => Conditional::default(),
            "else" | "elif" | "endif" => self.open.pop().unwrap_or_default(),
            _ => return false,
        };
        self.hiding -= usize::from(arm.hidden);
        if keyword != "endif" {
            arm.hidden = arm.taken || condition == "0";
            arm.taken |= condition == "1";
            arm.unknown |= keyword != "else" && !arm.hidden && !arm.taken && self.hiding == 0;
            self.hiding += usize::from(arm.hidden);
            self.open.push(arm);
        }
        arm.unknown
    }
}

fn line_breaks(gap: &str) -> usize {
    gap.matches('\n').count().max(gap.matches('\r').count())
}

pub(super) fn tokenize<'a>(source: &'a str, problems: &mut Vec<Problem>) -> Vec<Token<'a>> {
    let mut tokens = Vec::with_capacity(source.len() / 6);
    let mut conditionals = Conditionals::default();
    let mut after_conditional = false;
    let mut comments: Option<(TokenKind, Range<usize>)> = None;
    let mut code_end = None;
    for (kind, span) in TokenKind::lexer(source).spanned() {
        let (kind, text) = (kind.unwrap_or(TokenKind::Other), &source[span.clone()]);
        let above =
            comments.take().filter(|(_, above)| line_breaks(&source[above.end..span.start]) < 2);
        match kind {
            TokenKind::LineComment | TokenKind::BlockComment => {
                if kind == TokenKind::BlockComment && (text.len() < 4 || !text.ends_with("*/")) {
                    problems.push(Problem::error(
                        span.start..span.start + 2,
                        "this comment is never closed",
                    ));
                }
                if code_end.take().is_none_or(|end| line_breaks(&source[end..span.start]) > 0) {
                    let start = match above {
                        Some((TokenKind::LineComment, above)) if kind == TokenKind::LineComment => {
                            above.start
                        }
                        _ => span.start,
                    };
                    comments = Some((kind, start..span.end));
                }
                continue;
            }
            TokenKind::Directive => after_conditional |= conditionals.follow(text),
            _ if conditionals.hiding > 0 => {}
            _ => {
                let comments = above.map_or("", |(_, above)| &source[above]);
                let after_conditional = std::mem::take(&mut after_conditional);
                tokens.push(Token { kind, text, start: span.start, comments, after_conditional });
            }
        }
        code_end = Some(span.end);
    }
    tokens
}

/// The prose of a block comment or of a run of line comments.
pub(super) fn comment_text(comments: &str) -> String {
    let block = comments
        .strip_prefix("/*")
        .map(|body| body.trim_end_matches("*/").trim_start_matches(['*', '!']));
    let mut text = String::with_capacity(comments.len());
    for line in block.unwrap_or(comments).lines().flat_map(|line| line.split('\r')) {
        let line = line.trim();
        let line = line.trim_start_matches(if block.is_some() { '*' } else { '/' });
        text.push_str(line.strip_prefix(' ').unwrap_or(line));
        text.push('\n');
    }
    let text = text.trim();
    text.strip_prefix("@brief").unwrap_or(text).trim_start_matches([' ', ':']).to_owned()
}
