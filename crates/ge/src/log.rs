//! Log lines in GE's shape, as the `ASCEND_*` variables ask.

use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::time::SystemTime;

use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber, field, span};

/// In the order of `ASCEND_GLOBAL_LOG_LEVEL`, whose next value logs nothing.
const LEVELS: [(Level, &str); 4] = [
    (Level::DEBUG, "DEBUG"),
    (Level::INFO, "INFO"),
    (Level::WARN, "WARNING"),
    (Level::ERROR, "ERROR"),
];
const DEFAULT_LEVEL: u8 = 3;

static SHOWS_WARNINGS: AtomicBool = AtomicBool::new(false);
static LEAST_LEVEL: AtomicU8 = AtomicU8::new(DEFAULT_LEVEL);
static TO_STDOUT: AtomicBool = AtomicBool::new(false);

/// The value of an environment variable, unless it is unset or blank.
pub(crate) fn setting(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// Reads the variables again. A program that sets none, or that has its own `tracing` subscriber
/// already, keeps the choice of subscriber.
pub fn init() {
    let [level, to_stdout, dump] =
        ["ASCEND_GLOBAL_LOG_LEVEL", "ASCEND_SLOG_PRINT_TO_STDOUT", "DUMP_GE_GRAPH"].map(setting);
    let least = level.as_ref().and_then(|level| level.parse().ok()).filter(|&level| level <= 4);
    let shows_warnings = SHOWS_WARNINGS.load(Relaxed);
    LEAST_LEVEL.store(least.unwrap_or(DEFAULT_LEVEL - u8::from(shows_warnings)), Relaxed);
    TO_STDOUT.store(to_stdout.as_deref() == Some("1"), Relaxed);
    let is_asked_for = shows_warnings || level.or(to_stdout).or(dump).is_some();
    if is_asked_for && !tracing::dispatcher::has_been_set() {
        let _ = tracing::subscriber::set_global_default(Logger);
    }
}

/// From now on, warnings and errors are logged unless the variables say otherwise.
pub fn show_warnings() {
    if !SHOWS_WARNINGS.swap(true, Relaxed) {
        init();
    }
}

struct Logger;

fn level_name(metadata: &Metadata) -> Option<&'static str> {
    let mut wanted = LEVELS.iter().skip(LEAST_LEVEL.load(Relaxed).into());
    wanted.find(|(level, _)| level == metadata.level()).map(|&(_, name)| name)
}

impl Subscriber for Logger {
    fn register_callsite(&self, _: &'static Metadata<'static>) -> Interest {
        Interest::sometimes()
    }

    fn enabled(&self, metadata: &Metadata) -> bool {
        let is_ours = metadata.target().split([':', '_']).next() == Some("ge");
        is_ours && metadata.is_event() && level_name(metadata).is_some()
    }

    fn event(&self, event: &Event) {
        let metadata = event.metadata();
        let mut message = String::new();
        event.record(&mut |field: &field::Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(message, " {name}={value:?}"),
            };
        });
        let file_name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        // As in 2026-01-31T23:59:59.123456Z.
        let now = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
        let line = format!(
            "[{}] GE({},{}):{}-{}.{} [{}:{}]{} {}:{}\n",
            level_name(metadata).unwrap_or_default(),
            std::process::id(),
            file_name(&std::env::current_exe().unwrap_or_default()),
            &now[..10],
            &now[11..23],
            &now[23..26],
            file_name(metadata.file().unwrap_or_default().as_ref()),
            metadata.line().unwrap_or(0),
            format!("{:?}", std::thread::current().id()).trim_matches(|c: char| !c.is_numeric()),
            metadata.target().rsplit(':').next().unwrap_or_default(),
            // A name from a graph must not be able to start a line of its own.
            message.replace(char::is_control, " "),
        );
        let _ = match TO_STDOUT.load(Relaxed) {
            true => io::stdout().write_all(line.as_bytes()),
            false => io::stderr().write_all(line.as_bytes()),
        };
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
