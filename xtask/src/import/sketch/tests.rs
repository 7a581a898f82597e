//! `[tests]`.

use super::Sketcher;
use crate::import::document::{Table, Value};
use crate::runner::plain::Test;

impl Sketcher<'_> {
    pub(super) fn tests(&mut self) -> Table {
        let tests = self.run.effects.tests.iter();
        Table(tests.map(|(name, test)| (name.clone(), self.test(test).into())).collect())
    }

    fn test(&mut self, test: &Test) -> Table {
        let mut words: Vec<String> = test.command.iter().map(|word| self.text(word)).collect();
        if let Some(program) =
            test.command.first().filter(|it| it.contains('/') && !words[0].contains("offconf.path"))
        {
            words[0] =
                self.named_program(program, test.folder.as_str()).unwrap_or(words[0].clone());
        }
        let mut table = Table::of("command", words);
        table.set_any(
            "dir",
            (test.folder != self.run.build).then(|| self.path(test.folder.as_str())),
        );
        let settings = test.environment.iter().filter_map(|setting| setting.split_once('='));
        let settings = settings.map(|(name, value)| (name.to_owned(), self.text(value).into()));
        table.set_any("environment", Some(Table(settings.collect())));
        for (key, items) in [
            ("files", &test.required_files),
            ("labels", &test.labels),
            ("pass-patterns", &test.pass_patterns),
            ("fail-patterns", &test.fail_patterns),
            ("skip-patterns", &test.skip_patterns),
            ("after", &test.after),
            ("fixtures", &test.fixtures),
            ("sets-up", &test.sets_up),
            ("cleans-up", &test.cleans_up),
            ("locks", &test.locks),
        ] {
            table.list(key, items.iter().map(|item| self.text(item)));
        }
        let says_processors = test.properties.iter().any(|(name, _)| name == "PROCESSORS");
        for (key, number) in [
            ("timeout", test.timeout.map(|seconds| seconds as i64)),
            ("skip-code", test.skip_code.map(i64::from)),
            ("processors", says_processors.then_some(test.processors as i64)),
        ] {
            table.set_any(key, number.map(Value::Number));
        }
        table.set_any("will-fail", test.will_fail.then_some(true));
        table.set_any("serial", test.is_serial.then_some(true));
        table
    }
}
