//! Reads the `REG_OP` prototypes of a C++ header, and skips whatever else it holds.

mod constant;
mod lexer;
mod problem;
mod types;

use std::ops::Range;

use ge_ir::{AttrDef, AttrType, OpDef, PortDef, PortKind, SmolStr, SubgraphDef, TypeSymbol};
use rustc_hash::FxHashSet;

use lexer::{Token, TokenKind};
pub(crate) use problem::{LineStarts, Problem, render};

type Parsed<T> = Result<T, Problem>;

const CLAUSES: &str = "INPUT, OPTIONAL_INPUT, DYNAMIC_INPUT, OUTPUT, DYNAMIC_OUTPUT, ATTR, \
    REQUIRED_ATTR, GRAPH, DYNAMIC_GRAPH, DATATYPE, INFER_SHAPE_AND_TYPE or OP_END_FACTORY_REG";

/// An `AscendString` is held as a `String`.
const ATTR_TYPES: [(&str, AttrType); 18] = [
    ("Int", AttrType::Int),
    ("Float", AttrType::Float),
    ("String", AttrType::String),
    ("Bool", AttrType::Bool),
    ("Tensor", AttrType::Tensor),
    ("Type", AttrType::Type),
    ("NamedAttrs", AttrType::NamedAttrs),
    ("AscendString", AttrType::String),
    ("Bytes", AttrType::Bytes),
    ("ListInt", AttrType::ListInt),
    ("ListFloat", AttrType::ListFloat),
    ("ListString", AttrType::ListString),
    ("ListBool", AttrType::ListBool),
    ("ListTensor", AttrType::ListTensor),
    ("ListType", AttrType::ListType),
    ("ListListInt", AttrType::ListListInt),
    ("ListAscendString", AttrType::ListString),
    ("ListNamedAttrs", AttrType::ListNamedAttrs),
];

#[derive(Default)]
pub(crate) struct Header {
    /// The prototypes that have no error, each with the place of its name.
    pub prototypes: Vec<(OpDef, Range<usize>)>,
    /// The types of the others.
    pub faulty: Vec<SmolStr>,
    pub problems: Vec<Problem>,
}

pub(crate) fn header(text: &str) -> Header {
    let mut header = Header::default();
    if let Some(at) = text.find('\0') {
        let message = "this is not UTF-8 text: it holds a zero byte, as UTF-16 and binary files do";
        header.problems.push(Problem::error(at..at + 1, message));
        return header;
    }
    let Header { prototypes, faulty, problems } = &mut header;
    let tokens = lexer::tokenize(text, problems);
    // Each run of tokens starts at a `REG_OP`, so no fault reaches past its own prototype.
    for run in tokens.chunk_by(|_, next| next.text != "REG_OP") {
        let rest = if run[0].text == "REG_OP" {
            let earlier = problems.len();
            let mut parser = HeaderParser::new(run, problems);
            let ((name, rest), op) = (parser.prototype(), parser.op);
            match name {
                Some(_) if problems[earlier..].iter().any(|problem| problem.is_error) => {
                    faulty.push(op.op_type);
                }
                name => prototypes.extend(name.map(|name| (op, name))),
            }
            rest
        } else {
            run
        };
        if let Some(end) = rest.iter().find(|token| token.text == "OP_END_FACTORY_REG") {
            problems.push(Problem::error(end.span(), "this ends a prototype that no REG_OP began"));
        }
    }
    header
}

/// A call such as `INPUT(x, ...)`.
struct Clause<'a> {
    keyword: &'a Token<'a>,
    /// The tokens between the parentheses that have not been taken yet.
    arguments: &'a [Token<'a>],
    close: &'a Token<'a>,
}

impl<'a> Clause<'a> {
    /// Takes a name and the comma after it, if there is one.
    fn name(&mut self, wanted: &str) -> Parsed<&'a Token<'a>> {
        let (name, rest) = self.arguments.split_first().unwrap_or((self.close, &[]));
        if name.kind != TokenKind::Name {
            return Err(Problem::expected(wanted, name));
        }
        self.arguments = match rest {
            [] => rest,
            [comma, rest @ ..] if comma.kind == TokenKind::Comma => rest,
            [other, ..] => return Err(Problem::expected("`,` or `)`", other)),
        };
        Ok(name)
    }

    /// Takes everything that is left.
    fn rest(&mut self, wanted: &str) -> Parsed<&'a [Token<'a>]> {
        match std::mem::take(&mut self.arguments) {
            [] => Err(Problem::expected(wanted, self.close)),
            tokens => Ok(tokens),
        }
    }

    fn finish(&self) -> Parsed<()> {
        self.arguments.first().map_or(Ok(()), |extra| Err(Problem::expected("`)`", extra)))
    }
}

fn starts_clause(tokens: &[Token]) -> bool {
    matches!(tokens, [dot, name, ..] if dot.text == "." && name.kind == TokenKind::Name)
}

struct HeaderParser<'a, 'p> {
    tokens: &'a [Token<'a>],
    op: OpDef,
    names: FxHashSet<(&'static str, &'a str)>,
    types: types::Lists<'a>,
    problems: &'p mut Vec<Problem>,
}

impl<'a, 'p> HeaderParser<'a, 'p> {
    fn new(tokens: &'a [Token<'a>], problems: &'p mut Vec<Problem>) -> Self {
        let op = OpDef { doc: lexer::comment_text(tokens[0].comments), ..OpDef::default() };
        Self { tokens, op, names: FxHashSet::default(), types: types::Lists::default(), problems }
    }

    /// Returns the place of the operator's name, and the tokens after the prototype.
    fn prototype(&mut self) -> (Option<Range<usize>>, &'a [Token<'a>]) {
        let (all, start) = (self.tokens, self.tokens[0].span());
        let name = self.clause().and_then(|mut clause| {
            let name = clause.name("the operator's type")?;
            self.op.op_type = name.text.into();
            clause.finish().map(|()| name.span())
        });
        let name = name.map_err(|problem| self.problems.push(problem)).ok();
        loop {
            let next = (0..self.tokens.len()).find(|&at| starts_clause(&self.tokens[at..]));
            let Some(next) = next else {
                let message =
                    format!("this prototype lacks `.OP_END_FACTORY_REG({})`", self.op.op_type);
                self.problems.push(Problem::error(name.clone().unwrap_or(start), message));
                return (name, &[]);
            };
            if next > 0 {
                self.problems.push(Problem::expected("`.` and a clause", &self.tokens[0]));
            }
            self.tokens = &self.tokens[next + 1..];
            let is_last = self.tokens[0].text == "OP_END_FACTORY_REG";
            if let Err(problem) = self.clause().and_then(|clause| self.declare(clause)) {
                self.problems.push(problem);
            }
            if is_last {
                break;
            }
        }
        let inside = &all[1..all.len() - self.tokens.len()];
        if let Some(token) = inside.iter().find(|token| token.after_conditional) {
            let message = "a preprocessor condition stands before this, inside a prototype, \
                           and macros are not evaluated";
            self.problems.push(Problem::error(token.span(), message));
        }
        self.types.resolve(&mut self.op, self.problems);
        (name, self.tokens)
    }

    /// Takes a keyword and its parentheses. A fault takes everything up to the next clause.
    fn clause(&mut self) -> Parsed<Clause<'a>> {
        let tokens = self.tokens;
        let keyword = &tokens[0];
        let limit =
            (1..tokens.len()).find(|&at| starts_clause(&tokens[at..])).unwrap_or(tokens.len());
        self.tokens = &tokens[limit..];
        if tokens.get(1).is_none_or(|open| open.text != "(") {
            return Err(Problem::error(
                keyword.span(),
                format!("expected `(` after `{}`", keyword.text),
            ));
        }
        let mut depth = 0;
        let close = tokens[1..limit].iter().position(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth == 0
        });
        let close = 1 + close
            .ok_or_else(|| Problem::error(tokens[1].span(), "this `(` is never closed"))?;
        self.tokens = &tokens[close + 1..];
        Ok(Clause { keyword, arguments: &tokens[2..close], close: &tokens[close] })
    }

    fn declare(&mut self, mut clause: Clause<'a>) -> Parsed<()> {
        match clause.keyword.text {
            "INPUT" => self.port(&mut clause, "input", PortKind::Required)?,
            "OPTIONAL_INPUT" => self.port(&mut clause, "input", PortKind::Optional)?,
            "DYNAMIC_INPUT" => self.port(&mut clause, "input", PortKind::Dynamic)?,
            "OUTPUT" => self.port(&mut clause, "output", PortKind::Required)?,
            "DYNAMIC_OUTPUT" => self.port(&mut clause, "output", PortKind::Dynamic)?,
            "ATTR" => self.attr(&mut clause, false)?,
            "REQUIRED_ATTR" => self.attr(&mut clause, true)?,
            keyword @ ("GRAPH" | "DYNAMIC_GRAPH") => {
                let name = self.unique_name(&mut clause, "subgraph")?;
                self.op.subgraphs.push(SubgraphDef { name, dynamic: keyword != "GRAPH" });
            }
            "DATATYPE" => {
                let name = self.unique_name(&mut clause, "type symbol")?;
                let list = clause.rest("a list of types")?;
                let promotes = list.iter().any(|token| token.text == "Promote");
                self.op.type_symbols.push(TypeSymbol { name, type_names: Vec::new(), promotes });
                self.types.symbols.push(list);
            }
            "INFER_SHAPE_AND_TYPE" => {}
            "OP_END_FACTORY_REG" => {
                let (end, start) = (clause.name("the operator's type")?, &self.op.op_type);
                if end.text != start && !start.is_empty() {
                    let message =
                        format!("`REG_OP({start})` ends with another name, `{}`", end.text);
                    return Err(Problem::error(end.span(), message));
                }
            }
            other => {
                let message = format!("unknown clause `{other}`: expected {CLAUSES}");
                return Err(Problem::error(clause.keyword.span(), message));
            }
        }
        clause.finish()
    }

    fn unique_name(&mut self, clause: &mut Clause<'a>, kind: &'static str) -> Parsed<SmolStr> {
        let name = clause.name(&format!("the {kind}'s name"))?;
        if !self.names.insert((kind, name.text)) {
            let message =
                format!("`{}` declares the {kind} `{}` twice", self.op.op_type, name.text);
            self.problems.push(Problem::error(name.span(), message));
        }
        Ok(name.text.into())
    }

    fn port(&mut self, clause: &mut Clause<'a>, side: &'static str, kind: PortKind) -> Parsed<()> {
        let name = self.unique_name(clause, side)?;
        let list = clause.rest("a list of types")?;
        let (ports, lists) = match side {
            "input" => (&mut self.op.inputs, &mut self.types.inputs),
            _ => (&mut self.op.outputs, &mut self.types.outputs),
        };
        ports.push(PortDef { name, kind, types: Default::default(), type_names: Vec::new() });
        lists.push(list);
        Ok(())
    }

    fn attr(&mut self, clause: &mut Clause<'a>, required: bool) -> Parsed<()> {
        let name = self.unique_name(clause, "attribute")?;
        let written = clause.name("the attribute's type")?;
        let Some(&(_, attr_type)) = ATTR_TYPES.iter().find(|(name, _)| *name == written.text)
        else {
            let known = ATTR_TYPES.map(|(name, _)| name).join(", ");
            let message =
                format!("unknown attribute type `{}`: expected one of {known}", written.text);
            return Err(Problem::error(written.span(), message));
        };
        let default = match required {
            true => None,
            false => constant::default(std::mem::take(&mut clause.arguments), attr_type)?,
        };
        self.op.attrs.push(AttrDef { name, attr_type, required, default });
        Ok(())
    }
}
