//! Splitting Fortran text into statements, without comments, labels or continuation marks.

use super::flags::{Form, Reading};

#[derive(Default)]
struct Splitter {
    statements: Vec<String>,
    current: String,
    /// The quote that opened the text which is being read.
    quote: Option<char>,
}

pub fn split(text: &str, reading: Reading) -> Vec<String> {
    let mut splitter = Splitter::default();
    let text = text.trim_start_matches('\u{feff}');
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        match reading.form {
            Form::Free => splitter.add_free(line, reading.has_openmp),
            Form::Fixed { width } => splitter.add_fixed(line, width, reading.has_openmp),
        }
    }
    splitter.finish();
    splitter.statements
}

impl Splitter {
    fn add_free(&mut self, line: &str, has_openmp: bool) {
        let mut line = line.trim_start();
        if let Some(rest) = line.strip_prefix("!$")
            && has_openmp
            && rest.starts_with([' ', '\t', '&'])
        {
            line = rest.trim_start();
        }
        if line.is_empty() || line.starts_with('!') {
            return;
        }
        match line.strip_prefix('&') {
            Some(rest) => self.add(rest),
            None => {
                self.current.push(' ');
                self.add(line);
            }
        }
        match self.current.trim_end().strip_suffix('&') {
            Some(continued) => self.current.truncate(continued.len()),
            None => self.finish(),
        }
    }

    fn add_fixed(&mut self, line: &str, width: usize, has_openmp: bool) {
        let mut columns: Vec<char> = line.chars().collect();
        if let ['c' | 'C' | '*' | '!', '$', ' ' | '\t' | '0'..='9', ..] = columns[..]
            && has_openmp
        {
            columns[..2].fill(' ');
        }
        // A tab leads to column 7, or to column 6 if a digit follows it.
        if let Some(tab) = columns.iter().take(6).position(|it| *it == '\t') {
            let is_mark = matches!(columns.get(tab + 1), Some('1'..='9'));
            let column = if is_mark { 5 } else { 6 };
            columns.splice(tab..=tab, std::iter::repeat_n(' ', column - tab));
        }
        columns.truncate(width);
        let Some(first) = columns.iter().position(|it| !it.is_whitespace()) else { return };
        let is_comment = matches!(columns[0], 'c' | 'C' | 'd' | 'D' | '*');
        if is_comment || columns[first] == '!' && first != 5 {
            return;
        }
        if matches!(columns.get(5), None | Some(' ' | '0')) {
            self.finish();
        }
        self.add(&String::from_iter(columns.iter().skip(6)));
    }

    fn add(&mut self, code: &str) {
        for letter in code.chars() {
            match (self.quote, letter) {
                (None, '!') => return,
                (None, ';') => {
                    self.finish();
                    continue;
                }
                (None, '"' | '\'') => self.quote = Some(letter),
                (Some(quote), _) if quote == letter => self.quote = None,
                _ => {}
            }
            self.current.push(letter);
        }
    }

    fn finish(&mut self) {
        let statement = self.current.trim().trim_start_matches(|it: char| it.is_ascii_digit());
        if !statement.is_empty() {
            self.statements.push(statement.trim_start().to_owned());
        }
        self.current.clear();
        self.quote = None;
    }
}
