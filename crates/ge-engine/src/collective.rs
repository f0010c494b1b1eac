//! Collectives: the checks that every transport shares, and the default of a single rank.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, OnceLock};

use ge_ir::{Code, Diagnostic, Result, SmolStr, Tensor, element_count, try_filled};
use ge_prim::Collective;
pub use ge_prim::{Exchange, Reduction};

use crate::lock;

/// The group of all ranks.
const WORLD: &str = "hccl_world_group";

/// Moves tensors among the ranks of named groups.
pub trait Communicator: Send + Sync {
    /// The number of ranks in a group that this process belongs to.
    fn size(&self, group: &str) -> Result<usize>;

    /// Waits for every rank of the group, and fails on all of them unless they give one text.
    fn agree(&self, group: &str, call: &str) -> Result<()>;

    /// Carries out a checked transfer, and returns what this rank receives.
    fn transfer(&self, transfer: &Transfer) -> Result<Tensor>;
}

pub struct Transfer<'a> {
    pub group: &'a str,
    pub exchange: &'a Exchange,
    /// Empty for a `Receive`.
    pub sent: &'a Tensor,
    /// Of the result, which has the type of `sent`.
    pub shape: Vec<usize>,
    /// For `AllToAllV`: the counts and displacements to send, then those to receive.
    pub runs: Vec<Vec<usize>>,
}

static INSTALLED: OnceLock<Box<dyn Communicator>> = OnceLock::new();
static ALONE: Alone =
    Alone { groups: Mutex::new(BTreeSet::new()), mail: Mutex::new(BTreeMap::new()) };

/// Makes this process one rank of a job, in which `ranks_on_these_cores` share its processors.
/// Only the first call counts.
pub fn join(communicator: Box<dyn Communicator>, ranks_on_these_cores: usize) {
    if INSTALLED.set(communicator).is_ok() {
        ge_kernels::pool::share_processors(ranks_on_these_cores);
    }
}

/// Names another group of the default single rank.
pub fn add_lone_group(name: &str) {
    lock(&ALONE.groups).insert(name.into());
}

fn refuse<T>(message: String) -> Result<T> {
    Err(Diagnostic::new(Code::Collective, message))
}

fn describe(tensor: &Tensor) -> String {
    format!("{}{:?}", tensor.data_type(), tensor.shape())
}

/// What all ranks must have in common; none for a transfer between two.
fn signature(collective: &Collective, operands: &[Tensor]) -> Option<String> {
    let name = |how: &Reduction| format!("{how:?}").to_lowercase();
    let call = match &collective.exchange {
        Exchange::AllReduce(how) => format!("all-reduce ({})", name(how)),
        Exchange::ReduceScatter(how) => format!("reduce-scatter ({})", name(how)),
        Exchange::AllGather => "all-gather".to_owned(),
        Exchange::Broadcast { root } => format!("broadcast from rank {root}"),
        Exchange::AllToAll => "all-to-all".to_owned(),
        Exchange::AllToAllV => return Some(format!("all-to-all-v of {}", operands[0].data_type())),
        Exchange::Send { .. } | Exchange::Receive { .. } => return None,
    };
    let tensors: Vec<_> = operands.iter().map(describe).collect();
    let claim = collective.rank_size.map(|size| format!(" with `rank_size` {size}"));
    Some(format!("{call} of {}{}", tensors.join(" and "), claim.unwrap_or_default()))
}

/// The four lists of an `AllToAllV`, and the length of its result.
fn runs(operands: &[Tensor], size: usize) -> Result<(Vec<Vec<usize>>, usize)> {
    let ports = ["send_counts", "send_displacements", "recv_counts", "recv_displacements"];
    let mut lists = Vec::new();
    for (port, operand) in ports.into_iter().zip(&operands[1..]) {
        let list = operand.to_i64s().unwrap_or_default();
        if list.len() != size {
            return refuse(format!(
                "`{port}` needs {size} entries, one a rank: got {}",
                list.len()
            ));
        }
        if let Some(negative) = list.iter().find(|&&entry| entry < 0) {
            return refuse(format!("an entry of `{port}` cannot be negative: got {negative}"));
        }
        lists.push(list.into_iter().map(|entry| entry as usize).collect::<Vec<_>>());
    }
    let [sent, received] = [0, 2].map(|side| {
        let spans = lists[side].iter().zip(&lists[side + 1]).filter(|&(&count, _)| count > 0);
        let mut spans: Vec<_> = spans.map(|(&count, &start)| (start, start + count)).collect();
        spans.sort_unstable();
        spans
    });
    let length = operands[0].len();
    if let Some((_, end)) = sent.iter().find(|&&(_, end)| end > length) {
        return refuse(format!(
            "a run to send ends at {end}, and `send_data` has {length} elements"
        ));
    }
    if let Some(pair) = received.windows(2).find(|pair| pair[0].1 > pair[1].0) {
        return refuse(format!("two runs to receive overlap at element {}", pair[1].0));
    }
    Ok((lists, received.last().map_or(0, |&(_, end)| end)))
}

pub(crate) fn run(collective: &Collective, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let Collective { group, rank_size, exchange } = collective;
    let communicator = INSTALLED.get().map_or(&ALONE as &dyn Communicator, Box::as_ref);
    let size = communicator.size(group)?;
    // First, so that each refusal below comes on every rank or on none.
    signature(collective, operands).map_or(Ok(()), |call| communicator.agree(group, &call))?;
    let misfit = match *exchange {
        Exchange::Broadcast { root } if root >= size => Some(("root_rank", root)),
        Exchange::Send { to, .. } if to >= size => Some(("dest_rank", to)),
        Exchange::Receive { from, .. } if from >= size => Some(("src_rank", from)),
        _ => rank_size.filter(|&claimed| claimed != size).map(|claimed| ("rank_size", claimed)),
    };
    if let Some((name, value)) = misfit {
        return refuse(format!(
            "`{name}` is {value}, but the group {group:?} has a size of {size}"
        ));
    }

    let transfer = |sent: &Tensor, shape: Vec<usize>, runs| {
        element_count(&shape)?;
        communicator.transfer(&Transfer { group, exchange, sent, shape, runs })
    };
    let like_operand = |x: &Tensor| {
        let mut shape = x.shape().to_vec();
        match exchange {
            Exchange::AllGather => shape[0] *= size,
            Exchange::ReduceScatter(_) => shape[0] /= size,
            Exchange::AllToAll if !x.len().is_multiple_of(size) => {
                return refuse(format!("{} cannot be cut into {size} equal blocks", describe(x)));
            }
            _ => {}
        }
        transfer(x, shape, Vec::new())
    };
    match exchange {
        Exchange::Send { .. } => transfer(&operands[0], vec![0], Vec::new()).map(|_| Vec::new()),
        Exchange::Receive { desc, .. } => {
            let nothing = Tensor::from_bytes(desc.data_type, &[0], Default::default())?;
            Ok(vec![transfer(&nothing, desc.shape.lengths().unwrap_or_default(), Vec::new())?])
        }
        Exchange::AllToAllV => {
            let (runs, length) = runs(operands, size)?;
            Ok(vec![transfer(&operands[0], vec![length], runs)?])
        }
        _ => operands.iter().map(like_operand).collect(),
    }
}

/// One rank, which can send only to itself.
struct Alone {
    groups: Mutex<BTreeSet<SmolStr>>,
    /// By group and tag.
    mail: Mutex<BTreeMap<(SmolStr, i64), VecDeque<Tensor>>>,
}

impl Communicator for Alone {
    fn size(&self, group: &str) -> Result<usize> {
        if group == WORLD || lock(&self.groups).contains(group) {
            return Ok(1);
        }
        refuse(format!(
            "there is no group {group:?}: use {WORLD:?}, or ge.distributed.create_group"
        ))
    }

    fn agree(&self, _: &str, _: &str) -> Result<()> {
        Ok(())
    }

    fn transfer(
        &self,
        Transfer { group, exchange, sent, shape, runs }: &Transfer,
    ) -> Result<Tensor> {
        let data_type = sent.data_type();
        match **exchange {
            Exchange::Send { tag, .. } => {
                // The sent tensor may be a feed, which its owner can change after the run.
                let kept =
                    Tensor::from_bytes(data_type, sent.shape(), sent.bytes().to_vec().into())?;
                lock(&self.mail).entry(((*group).into(), tag)).or_default().push_back(kept);
                Tensor::from_bytes(data_type, shape, Default::default())
            }
            Exchange::Receive { tag, .. } => {
                let key = ((*group).into(), tag);
                match lock(&self.mail).get_mut(&key).and_then(VecDeque::pop_front) {
                    Some(y) if (y.data_type(), y.shape()) == (data_type, shape) => Ok(y),
                    Some(y) => refuse(format!(
                        "rank 0 sent {}, and {data_type}{shape:?} is expected",
                        describe(&y)
                    )),
                    None => refuse(format!("rank 0 has sent itself nothing with the tag {tag}")),
                }
            }
            Exchange::AllToAllV => {
                let ([count, from, expected], width) =
                    ([0, 1, 2].map(|list| runs[list][0]), data_type.size());
                if count != expected {
                    return refuse(format!(
                        "rank 0 sends {count} elements to rank 0, which expects {expected}"
                    ));
                }
                let mut bytes = try_filled(0, shape[0] * width)?;
                if count > 0 {
                    let run = &sent.bytes()[from * width..][..count * width];
                    bytes[(shape[0] - count) * width..].copy_from_slice(run);
                }
                Tensor::from_bytes(data_type, shape, bytes.into())
            }
            _ => Ok((*sent).clone()),
        }
    }
}
