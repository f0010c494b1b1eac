//! Where the time of a run goes.

use std::fmt;
use std::time::{Duration, Instant};

use ge_engine::plan::Step;
use ge_engine::{Hooks, survey, take_offered_tasks};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::{Debugger, Origin, node_name, place, table};
use crate::{Result, Source, Tensor};

/// After the run that compiles, this many are timed, and the median one is kept.
const RUNS: usize = 5;
const MOST_EVENTS: usize = 1 << 20;

/// One step of the compiled graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProfileRow {
    /// What the step does, such as `matmul+bias+gelu`.
    pub kernel: String,
    /// The user's nodes whose work it does.
    pub nodes: Vec<Origin>,
    /// How often it ran in one run of the graph.
    pub calls: usize,
    /// The time of all those calls.
    pub time: Duration,
    /// How many tasks its largest job offers to the thread pool, given threads enough. Of several
    /// calls, the one with the fewest counts.
    pub tasks: usize,
}

/// The times of one run. Its `Display` form is a table by step and one by line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The slowest first.
    pub rows: Vec<ProfileRow>,
    /// The whole run, with the time between steps.
    pub total: Duration,
    /// Each call's row, its start and its length.
    events: Vec<(usize, Duration, Duration)>,
}

impl Debugger<'_> {
    /// Times the optimised graph step by step. It is run seven times: once to compile, once to
    /// count tasks, and then five times, of which the median is kept.
    pub fn profile(&self) -> Result<Profile> {
        let compiled = self.options().compile(&self.subject()?)?;
        let is_interrupted = || self.is_interrupted.is_some_and(|ask| ask());
        let run = |inputs: &mut [Tensor], timer: &mut dyn FnMut(&Step, Duration)| {
            let mut timer = |step: &Step, time| timer(step, time);
            let hooks = Hooks {
                is_interrupted: Some(&is_interrupted),
                timer: Some(&mut timer),
                ..Hooks::default()
            };
            compiled.run_with_hooks(inputs, hooks).map(drop)
        };
        run(&mut self.inputs.to_vec(), &mut |_, _| ())?;

        let mut offers = FxHashMap::<_, usize>::default();
        let mut count = |step: &Step, _| {
            let fewest = offers.entry(std::ptr::from_ref(step)).or_insert(usize::MAX);
            *fewest = take_offered_tasks().min(*fewest);
        };
        survey(|| run(&mut self.inputs.to_vec(), &mut count))?;

        let mut runs = Vec::new();
        for _ in 0..RUNS {
            let (mut profile, mut rows) = (Profile::default(), FxHashMap::default());
            let (mut inputs, start) = (self.inputs.to_vec(), Instant::now());
            let mut timer = |step: &Step, time: Duration| {
                let began = start.elapsed().saturating_sub(time);
                let row = *rows.entry(std::ptr::from_ref(step)).or_insert_with(|| {
                    let nodes = step.origins.iter().map(|origin| (**origin).clone()).collect();
                    profile.rows.push(ProfileRow {
                        kernel: step.name.clone(),
                        nodes,
                        calls: 0,
                        time: Duration::ZERO,
                        tasks: offers.get(&std::ptr::from_ref(step)).copied().unwrap_or(1),
                    });
                    profile.rows.len() - 1
                });
                profile.rows[row].calls += 1;
                profile.rows[row].time += time;
                if profile.events.len() < MOST_EVENTS {
                    profile.events.push((row, began, time));
                }
            };
            run(&mut inputs, &mut timer)?;
            runs.push(Profile { total: start.elapsed(), ..profile });
        }
        runs.sort_by_key(|run| run.total);
        Ok(runs.swap_remove(RUNS / 2).slowest_first())
    }
}

impl Profile {
    fn slowest_first(mut self) -> Self {
        let mut numbered: Vec<_> = self.rows.into_iter().enumerate().collect();
        numbered.sort_by_key(|(_, row)| std::cmp::Reverse(row.time));
        let mut places = vec![0; numbered.len()];
        numbered.iter().enumerate().for_each(|(new, (old, _))| places[*old] = new);
        self.events.iter_mut().for_each(|event| event.0 = places[event.0]);
        Self { rows: numbered.into_iter().map(|(_, row)| row).collect(), ..self }
    }

    /// The time of each of the user's lines, the slowest first. The nodes of a fused step share its
    /// time equally.
    pub fn by_line(&self) -> Vec<(Source, Duration)> {
        let mut times = FxHashMap::<_, Duration>::default();
        for row in &self.rows {
            for source in row.nodes.iter().filter_map(|node| node.source.clone()) {
                *times.entry(source).or_default() += row.time / row.nodes.len() as u32;
            }
        }
        let mut lines = Vec::from_iter(times);
        lines.sort_by_key(|(source, time)| (std::cmp::Reverse(*time), source.line));
        lines
    }

    /// The run as JSON that Perfetto and `chrome://tracing` open.
    pub fn chrome_trace(&self) -> String {
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        let events = self.events.iter().map(|&(row, start, time)| {
            let row = &self.rows[row];
            let nodes: Vec<_> = row.nodes.iter().map(|node| node.name.as_str()).collect();
            let event = json!({
                "name": listed(row.nodes.iter().map(node_name).collect()), "cat": row.kernel,
                "ph": "X", "ts": micros(start), "dur": micros(time), "pid": 0, "tid": 0,
                "args": { "kernel": row.kernel, "nodes": nodes, "lines": lines(row) },
            });
            event.to_string()
        });
        format!("{{\"traceEvents\":[\n{}\n]}}\n", events.collect::<Vec<_>>().join(",\n"))
    }
}

fn lines(row: &ProfileRow) -> Vec<String> {
    let mut lines: Vec<_> = row.nodes.iter().map(place).filter(|line| !line.is_empty()).collect();
    lines.dedup();
    lines
}

fn listed(mut items: Vec<String>) -> String {
    const MOST_SHOWN: usize = 3;
    if items.len() > MOST_SHOWN {
        let hidden = items.split_off(MOST_SHOWN - 1).len();
        items.push(format!("{hidden} more"));
    }
    items.join(", ")
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |time: Duration| {
            let share = 100.0 * time.as_secs_f64() / self.total.as_secs_f64();
            vec![format!("{:.3}", time.as_secs_f64() * 1e3), format!("{share:.1}%")]
        };
        let steps: usize = self.rows.iter().map(|row| row.calls).sum();
        write!(f, "{} ms in {steps} steps", cells(self.total)[0])?;
        let row = |row: &ProfileRow| {
            let nodes = listed(row.nodes.iter().map(node_name).collect());
            [
                cells(row.time),
                vec![row.calls.to_string(), row.tasks.to_string()],
                vec![row.kernel.clone(), nodes, listed(lines(row))],
            ]
            .concat()
        };
        table(
            f,
            &["ms", "share", "calls", "tasks", "kernel", "nodes", "lines"],
            4,
            self.rows.iter().map(row).collect(),
        )?;
        let line = |(source, time): (Source, _)| {
            [cells(time), vec![source.to_string().replace(char::is_control, "?")]].concat()
        };
        let lines: Vec<_> = self.by_line().into_iter().map(line).collect();
        if !lines.is_empty() {
            writeln!(f)?;
            table(f, &["ms", "share", "line"], 2, lines)?;
        }
        Ok(())
    }
}
