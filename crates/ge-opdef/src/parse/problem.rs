//! A fault at a place in a header, and its text with a caret.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ge_ir::{Code, Diagnostic};

use super::lexer::Token;

/// The most problems of one header that are shown with their line.
const MOST_SHOWN: usize = 200;

pub(crate) struct Problem {
    span: Range<usize>,
    message: String,
    pub(super) is_error: bool,
}

impl Problem {
    pub fn error(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), is_error: true }
    }

    pub(super) fn warning(span: Range<usize>, message: String) -> Self {
        Self { span, message, is_error: false }
    }

    pub(super) fn expected(wanted: &str, found: &Token) -> Self {
        let shown: String = found.text.chars().take(40).collect();
        Self::error(found.span(), format!("expected {wanted}, found `{shown}`"))
    }
}

/// The offsets at which lines start, whichever line ends the text has.
pub(crate) struct LineStarts(Vec<usize>);

impl LineStarts {
    pub fn new(text: &str) -> Self {
        let ends =
            text.match_indices(['\r', '\n']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        Self(std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect())
    }

    /// Counts from 1.
    pub fn number(&self, offset: usize) -> usize {
        self.0.partition_point(|&start| start <= offset)
    }
}

pub(crate) fn render(
    path: &str,
    text: &str,
    lines: &LineStarts,
    mut problems: Vec<Problem>,
) -> Vec<Diagnostic> {
    problems.sort_by_key(|problem| (!problem.is_error, problem.span.start));
    let located =
        problems.into_iter().enumerate().map(|(i, Problem { span, message, is_error })| {
            let number = lines.number(span.start);
            let place = if i < MOST_SHOWN {
                let start = lines.0[number - 1];
                let line = text[start..].split(['\r', '\n']).next().unwrap_or_default();
                let span = (span.start - start).min(line.len())..(span.end - start).min(line.len());
                let snippet = Snippet::source(line).path(path).line_start(number);
                let snippet = snippet.annotation(AnnotationKind::Primary.span(span));
                Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)])
            } else {
                format!(" --> {path}:{number}")
            };
            let new = if is_error { Diagnostic::new } else { Diagnostic::warning };
            new(Code::Parse, format!("{message}\n{place}"))
        });
    located.collect()
}
