//! A bar on standard error for work that turns out to be long. It shows only on a terminal.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(700);
const TICK: Duration = Duration::from_millis(100);

/// Does `work`, which is stage `number` of `stages`.
pub fn stage<T>((number, stages): (u64, u64), message: &str, work: impl FnOnce() -> T) -> T {
    let (done, wait) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let bar = ProgressBar::with_draw_target(Some(stages), ProgressDrawTarget::stderr());
        if !bar.is_hidden() {
            scope.spawn(move || {
                let style =
                    ProgressStyle::with_template("{spinner} [{bar:20}] {elapsed} {wide_msg}");
                bar.set_style(style.expect("a valid template").progress_chars("=> "));
                let mut pause = PATIENCE;
                while wait.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    bar.set_position(number - 1);
                    bar.set_message(message.to_owned());
                    bar.tick();
                    pause = TICK;
                }
                bar.finish_and_clear();
            });
        }
        let _done_on_return = done;
        work()
    })
}
