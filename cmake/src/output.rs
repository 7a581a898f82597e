//! Where a run's messages go.

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use annotate_snippets::Renderer;

use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

pub trait Output {
    fn write(&mut self, stream: Stream, bytes: &[u8]);

    /// Shows an error.
    fn report(&mut self, error: &Error) {
        self.write(Stream::Err, format!("{error}\n\n").as_bytes());
    }

    fn flush(&mut self) {}

    /// Whether a child that writes to this process's own streams writes to the same place.
    fn is_inherited(&self) -> bool {
        false
    }
}

/// This process's own streams. Lines that follow each other closely are written together.
#[derive(Default)]
pub struct Console {
    pending: Vec<u8>,
    stream: Option<Stream>,
    /// When the last write was, and how many lines came since the last pause.
    burst: Option<(Instant, usize)>,
}

/// Lines closer together than this are one burst.
const PAUSE: Duration = Duration::from_millis(1);

/// The first lines of a burst are not held back: they may announce something slow.
const LINES_SHOWN_AT_ONCE: usize = 100;

impl Output for Console {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        if self.stream != Some(stream) {
            self.flush();
            self.stream = Some(stream);
        }
        self.pending.extend_from_slice(bytes);
        let now = Instant::now();
        let lines = match self.burst {
            Some((last, lines)) if now - last < PAUSE => lines + 1,
            _ => 1,
        };
        self.burst = Some((now, lines));
        if lines <= LINES_SHOWN_AT_ONCE || self.pending.len() >= 1 << 14 {
            self.flush();
        }
    }

    fn report(&mut self, error: &Error) {
        let colour = std::io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let text = error.render(&if colour { Renderer::styled() } else { Renderer::plain() });
        self.write(Stream::Err, format!("{text}\n\n").as_bytes());
    }

    fn flush(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        // As in CMake, a stream that nobody reads does not stop the script.
        let _ = match self.stream {
            Some(Stream::Out) => {
                let mut out = std::io::stdout().lock();
                out.write_all(&self.pending).and_then(|()| out.flush())
            }
            _ => std::io::stderr().write_all(&self.pending),
        };
        self.pending.clear();
    }

    fn is_inherited(&self) -> bool {
        true
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.flush();
    }
}

/// Keeps both streams, in order. Its clones share what it holds.
#[derive(Clone, Default)]
pub struct Capture(Rc<RefCell<Vec<u8>>>);

impl Capture {
    pub fn take(&self) -> Vec<u8> {
        self.0.take()
    }
}

impl Output for Capture {
    fn write(&mut self, _: Stream, bytes: &[u8]) {
        self.0.borrow_mut().extend_from_slice(bytes);
    }
}
