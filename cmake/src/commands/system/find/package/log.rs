//! The account that `find_package` gives of its search, when it is asked for one.

use crate::{Interpreter, Value};

pub struct Log(Option<String>);

impl Log {
    pub fn new(is_on: bool) -> Self {
        Log(is_on.then(String::new))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn line(&mut self, line: &str) {
        if let Some(text) = &mut self.0 {
            text.extend([line, "\n"]);
        }
    }

    pub fn list(&mut self, heading: &str, paths: &[Value]) {
        if !self.is_on() {
            return;
        }
        self.line(heading);
        if paths.is_empty() {
            self.line("  none");
        }
        paths.iter().for_each(|path| self.line(&format!("  {path}")));
    }

    pub fn verdict(&mut self, found: Option<&Value>) {
        match found {
            Some(path) => self.list("The file was found at", std::slice::from_ref(path)),
            None => self.line("The file was not found."),
        }
    }

    pub fn show(self, cx: &mut Interpreter) {
        if let Some(text) = self.0.filter(|text| !text.is_empty()) {
            cx.show_as("Debug Log", text);
        }
    }
}
