//! Parsing a program. Values may have any names; sizes are polynomials in the inputs' names.

mod algorithms;

use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

use ge_ir::{Code, DataType, Diagnostic, Tensor, TypeSet};
use rustc_hash::FxHashMap;

use super::short_name;
use crate::{
    Atom, Composite, Dim, Norm, NormGradient, Prim, Program, Reduction, Result, Scalar, Span, Type,
    Value, ValueId, Window, eval, fail,
};

impl Program {
    /// Reads what `Display` writes, for the primitives that passes are tested on. A constant with one number
    /// holds it everywhere, and one with none holds seeded numbers in [-1, 1).
    pub fn parse(text: &str) -> ge_ir::Result<Self> {
        let mut parser = ProgramParser {
            program: Self::default(),
            values: FxHashMap::default(),
            sizes: FxHashMap::default(),
            words: "".split_whitespace().peekable(),
        };
        for (number, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            parser.words = line.split_whitespace().peekable();
            parser.line().map_err(|halt| {
                let problem = halt.into_diagnostic();
                Diagnostic::new(problem.code, format!("line {}: {}", number + 1, problem.message))
            })?;
        }
        Ok(parser.program)
    }
}

struct ProgramParser<'a> {
    program: Program,
    values: FxHashMap<&'a str, ValueId>,
    sizes: FxHashMap<&'a str, Dim>,
    words: Peekable<SplitWhitespace<'a>>,
}

fn expect<T>(found: Option<T>, what: &str, word: &str) -> Result<T> {
    found.map_or_else(|| fail(Code::Parse, format!("expected {what}, got {word:?}")), Ok)
}

fn literal<T: FromStr>(word: &str) -> Result<T> {
    expect(word.parse().ok(), std::any::type_name::<T>(), word)
}

fn data_type(word: &str) -> Result<DataType> {
    expect(TypeSet::REAL.iter().find(|&t| short_name(t) == word), "a data type", word)
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.trim_matches(['[', ']']).split_terminator(',')
}

impl<'a> ProgramParser<'a> {
    fn word(&mut self) -> &'a str {
        self.words.next().unwrap_or_default()
    }

    fn literal<T: FromStr>(&mut self) -> Result<T> {
        literal(self.word())
    }

    fn numbers(&mut self) -> Result<Vec<usize>> {
        items(self.word()).map(literal).collect()
    }

    fn line(&mut self) -> Result<()> {
        let name = self.word();
        if name == "return" {
            let output = |word: &str| {
                expect(self.values.get(word.trim_end_matches(',')).copied(), "a value", word)
            };
            self.program.outputs = self.words.by_ref().map(output).collect::<Result<_>>()?;
            return Ok(());
        }
        let (sign, kind) = (self.word(), self.word());
        expect((sign == "=").then_some(()), "=", sign)?;
        let operands =
            std::iter::from_fn(|| self.words.next_if(|word| self.values.contains_key(word)));
        let operands: Vec<_> = operands.map(|word| self.values[word]).collect();
        let value = match kind {
            "input" | "sizes" => self.typed_leaf(kind)?,
            _ => {
                let prim = self.prim(kind)?;
                self.program.add(prim, &operands, None)?
            }
        };
        self.values.insert(name, value);
        let rest = self.word();
        expect(rest.is_empty().then_some(()), "the end of the line", rest)
    }

    fn typed_leaf(&mut self, kind: &str) -> Result<ValueId> {
        let id = ValueId::from_index(self.program.values.len());
        let (element, shape) = self.word().split_once('[').unwrap_or_default();
        for (axis, name) in items(shape).enumerate() {
            if kind == "input"
                && name.chars().all(char::is_alphabetic)
                && !self.sizes.contains_key(name)
            {
                self.sizes.insert(
                    name,
                    self.program.symbols.leaf(Atom::Axis(id, axis), Some(name.into()), 0),
                );
            }
        }
        let ty = Type::new(data_type(element)?, self.dims(shape)?);
        let prim = if kind == "input" {
            self.program.inputs.push(id);
            Prim::Input(self.program.inputs.len() - 1)
        } else {
            Prim::Sizes(self.next_dims()?)
        };
        Ok(self.program.push(Value { prim, operands: Default::default(), ty, origin: None }))
    }

    fn prim(&mut self, kind: &str) -> Result<Prim> {
        if let Some(algorithm) = self.algorithm(kind)? {
            return Ok(Prim::Algorithm(algorithm));
        }
        Ok(match kind {
            "const" => Prim::Const(self.tensor()?),
            "iota" => Prim::Iota(self.next_dim()?),
            "cast" => Prim::Map(Scalar::Cast(data_type(self.word())?)),
            "bitcast" => Prim::Bitcast(data_type(self.word())?),
            "reduce" => Prim::Reduce(self.reduction()?, self.numbers()?),
            "argreduce" => Prim::ArgReduce {
                axis: self.literal()?,
                largest: self.literal()?,
                last: self.literal()?,
            },
            "scan" => Prim::Scan(self.reduction()?, self.literal()?),
            "stopgradient" => Prim::StopGradient,
            "result" => Prim::Result(self.literal()?),
            "softmax" | "logsoftmax" => {
                Composite::Softmax { axes: self.numbers()?, log: kind == "logsoftmax" }.into()
            }
            "layernorm" | "rmsnorm" => Composite::Norm(Norm {
                axes: self.numbers()?,
                centred: kind == "layernorm",
                epsilon: self.literal::<f64>()?.into(),
                has_gain: self.literal()?,
                has_bias: self.literal()?,
            })
            .into(),
            "normgradient" => Composite::NormGradient(NormGradient {
                axes: self.numbers()?,
                centred: self.literal()?,
                by_line: self.literal()?,
            })
            .into(),
            "groupnorm" => Composite::GroupNorm {
                groups: self.next_dim()?,
                members: self.next_dim()?,
                epsilon: self.literal::<f64>()?.into(),
            }
            .into(),
            "matmul" => Prim::MatMul,
            "conv" => Prim::Conv { groups: self.literal()?, window: self.window()? },
            "convtranspose" => {
                Prim::ConvTranspose { groups: self.literal()?, window: self.window()? }
            }
            "convfilter" => Prim::ConvFilter {
                groups: self.literal()?,
                kernel: self.next_dims()?,
                window: self.window()?,
            },
            "pool" => Prim::Pool {
                reduction: self.reduction()?,
                kernel: self.numbers()?,
                window: self.window()?,
            },
            "reshape" => Prim::Reshape(self.next_dims()?),
            "broadcast" => Prim::Broadcast(self.next_dims()?),
            "transpose" => Prim::Transpose(self.numbers()?),
            "slice" => {
                Prim::Slice(items(self.word()).map(|span| self.span(span)).collect::<Result<_>>()?)
            }
            "concat" => Prim::Concat(self.literal()?),
            "pad" => Prim::Pad(self.pads()?),
            "index" => Prim::Index { length: self.next_dim()?, wrap: self.literal()? },
            "gather" => Prim::Gather(self.literal()?),
            "gatherelements" => Prim::GatherElements(self.literal()?),
            "scatter" => Prim::Scatter(
                self.literal()?,
                self.words.peek().is_some().then(|| self.reduction()).transpose()?,
            ),
            "argsort" => Prim::ArgSort { axis: self.literal()?, descending: self.literal()? },
            _ => {
                let mut scalars =
                    Scalar::UNARY.iter().chain(Scalar::BINARY).chain(&[Scalar::Select]);
                Prim::Map(*expect(
                    scalars.find(|scalar| scalar.name() == kind),
                    "a primitive",
                    kind,
                )?)
            }
        })
    }

    fn tensor(&mut self) -> Result<Tensor> {
        let (element, shape) = self.word().split_once('[').unwrap_or_default();
        let shape: Vec<usize> = items(shape).map(literal).collect::<Result<_>>()?;
        let (count, seed) = (ge_ir::element_count(&shape)?, self.program.values.len() as u64);
        let seeded = |i: u64| eval::mix(seed, i) as i64 as f64 / i64::MAX as f64;
        let numbers = match self.words.by_ref().map(literal).collect::<Result<Vec<f64>>>()? {
            none if none.is_empty() => (0..count as u64).map(seeded).collect(),
            one if one.len() == 1 => vec![one[0]; count],
            each => each,
        };
        Ok(eval::cast(&Tensor::new(&shape, numbers)?, data_type(element)?)?)
    }

    fn reduction(&mut self) -> Result<Reduction> {
        let (word, all) =
            (self.word(), [Reduction::Sum, Reduction::Prod, Reduction::Max, Reduction::Min]);
        expect(
            all.into_iter().find(|how| format!("{how:?}").eq_ignore_ascii_case(word)),
            "a reduction",
            word,
        )
    }

    fn window(&mut self) -> Result<Window> {
        Ok(Window { strides: self.numbers()?, dilations: self.numbers()?, pads: self.pads()? })
    }

    fn pads(&mut self) -> Result<Vec<[Dim; 2]>> {
        items(self.word()).map(|pad| self.span(pad).map(|span| [span.start, span.length])).collect()
    }

    fn span(&self, text: &str) -> Result<Span> {
        let mut parts = text.split(':');
        let mut next = |default| parts.next().unwrap_or(default);
        Ok(Span {
            start: self.dim(next(""))?,
            length: self.dim(next("?"))?,
            step: literal(next("1"))?,
        })
    }

    fn next_dims(&mut self) -> Result<Vec<Dim>> {
        let list = self.word();
        self.dims(list)
    }

    fn next_dim(&mut self) -> Result<Dim> {
        let text = self.word();
        self.dim(text)
    }

    fn dims(&self, list: &str) -> Result<Vec<Dim>> {
        items(list).map(|text| self.dim(text)).collect()
    }

    fn dim(&self, text: &str) -> Result<Dim> {
        let factor = |word: &str| {
            self.sizes
                .get(word)
                .map_or_else(|| literal::<i64>(word).map(Dim::from), |dim| Ok(dim.clone()))
        };
        let terms = text.replace('-', "+-1*");
        terms
            .split('+')
            .filter(|term| !term.is_empty())
            .map(|term| term.split('*').map(factor).product::<Result<Dim>>())
            .sum()
    }
}
