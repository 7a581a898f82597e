//! Conditions such as `ompt && !(cuda.version < 11.2 || 'sm_90' in built.archs)`.
//!
//! The answer is `None` while it rests on something not known yet. Every name is looked up, also
//! where the answer is already clear, so that a misspelt one is found on every machine.

use offconf_probes::Version;

use super::scope::Scope;
use super::substitute::is_in_name;
use super::values::Value;
use crate::error::{Error, Result};

const DEEPEST: usize = 32;
const COMPARISONS: &[&str] = &["==", "!=", "<=", ">=", "<", ">", "in "];
const GRAMMAR: &str =
    "a condition has names, 'text', versions, !, &&, ||, parentheses, ==, !=, <, <=, >, >= and in";

struct Parser<'a, 'b> {
    rest: &'a str,
    scope: &'a mut Scope<'b>,
}

enum Operand<'a> {
    Name(&'a str, Option<Value>),
    Quoted(&'a str),
    Number(&'a str),
}

pub fn evaluate(condition: &str, scope: &mut Scope) -> Result<Option<bool>> {
    let mut parser = Parser { rest: condition, scope };
    let answer = parser.any(0)?;
    if parser.rest.trim().is_empty() { Ok(answer) } else { Err(parser.expected("`&&` or `||`")) }
}

/// True if both are, false if either is, and otherwise not known.
pub fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

pub fn not(a: Option<bool>) -> Option<bool> {
    a.map(|a| !a)
}

impl<'a> Parser<'a, '_> {
    fn any(&mut self, depth: usize) -> Result<Option<bool>> {
        let mut answer = self.all(depth)?;
        while self.eat("||") {
            answer = not(both(not(answer), not(self.all(depth)?)));
        }
        Ok(answer)
    }

    fn all(&mut self, depth: usize) -> Result<Option<bool>> {
        let mut answer = self.one(depth)?;
        while self.eat("&&") {
            answer = both(answer, self.one(depth)?);
        }
        Ok(answer)
    }

    fn one(&mut self, depth: usize) -> Result<Option<bool>> {
        if depth > DEEPEST {
            return Err(Error::new(format!("a condition may nest only {DEEPEST} deep")));
        }
        if self.eat("!") {
            return self.one(depth + 1).map(not);
        }
        if self.eat("(") {
            let answer = self.any(depth + 1)?;
            return if self.eat(")") { Ok(answer) } else { Err(self.expected("`)`")) };
        }
        let left = self.operand()?;
        match COMPARISONS.iter().find(|sign| self.eat(sign)) {
            Some(sign) => {
                let right = self.operand()?;
                self.compare(&left, sign.trim(), &right)
            }
            None => Ok(left.value().map(|value| value.is_true())),
        }
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) {
            let split = self.rest.split_once(quote);
            let (text, rest) = split.ok_or_else(|| Error::new("a quote is never closed"))?;
            self.rest = rest;
            return Ok(Operand::Quoted(text));
        }
        let length = self.rest.bytes().take_while(|byte| is_in_name(*byte)).count();
        let (word, rest) = self.rest.split_at(length);
        let operand = match word {
            "" => return Err(self.expected("a name")),
            "true" | "false" => Operand::Name(word, Some(Value::Flag(word == "true"))),
            "not" | "NOT" => return Err(self.expected("`!`")),
            _ if word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => {
                Operand::Number(word)
            }
            _ => Operand::Name(word, self.scope.look_up(word)?),
        };
        self.rest = rest;
        Ok(operand)
    }

    fn compare(&self, left: &Operand, sign: &str, right: &Operand) -> Result<Option<bool>> {
        let is_ordered = sign.contains(['<', '>']);
        for pair in [(left, right), (right, left)] {
            let (other, Operand::Quoted(text)) = pair else { continue };
            if is_ordered && Version::leading(text).is_none() {
                return Err(Error::new(format!(
                    "`{sign}` compares versions, and `{text}` is none"
                )));
            }
            if let Operand::Name(name, _) = other
                && let Some(choices) = self.scope.values.choices(name)
                && !choices.iter().any(|choice| choice == text)
            {
                let error = Error::new(format!("`{name}` is never `{text}`"));
                return Err(error.suggest(text, choices.iter().map(String::as_str)));
            }
        }
        let (Some(a), Some(b)) = (left.value(), right.value()) else { return Ok(None) };
        let versions = Version::leading(&a.spelt()).zip(Version::leading(&b.spelt()));
        let order = versions.map(|(a, b)| a.cmp(&b));
        let is_equal = match (&a, &b) {
            (Value::Flag(_), _) | (_, Value::Flag(_)) => a.is_true() == b.is_true(),
            _ if [left, right].iter().any(|side| matches!(side, Operand::Number(_))) => {
                order.is_some_and(|order| order.is_eq())
            }
            _ => a.spelt() == b.spelt(),
        };
        // What is absent has no version, and is neither older nor newer than anything.
        Ok(Some(match sign {
            "==" => is_equal,
            "!=" => !is_equal,
            "<" => order.is_some_and(|order| order.is_lt()),
            "<=" => order.is_some_and(|order| order.is_le()),
            ">" => order.is_some_and(|order| order.is_gt()),
            ">=" => order.is_some_and(|order| order.is_ge()),
            _ => b.spelt().split(';').any(|item| item == a.spelt()),
        }))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let found = self.rest.split_whitespace().next();
        let found = found.map_or("its end".to_owned(), |word| format!("`{word}`"));
        Error::new(format!("expected {what} in the condition, but found {found}")).help(GRAMMAR)
    }
}

impl Operand<'_> {
    fn value(&self) -> Option<Value> {
        match self {
            Operand::Name(_, value) => value.clone(),
            Operand::Quoted(text) | Operand::Number(text) => Some(Value::Text((*text).to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::super::outline::Outline;
    use super::super::values::Values;
    use super::*;

    fn answer(condition: &str) -> Result<Option<bool>, String> {
        let mut values = Values::default();
        values.set("yes", Value::Flag(true));
        values.set("no", Value::EMPTY);
        values.set("version", Value::Text("12.10".into()));
        values.set("list", Value::List(vec!["a".into(), "b c".into()]));
        let outline = &Outline::default();
        let mut scope =
            Scope { values: &mut values, outline, locals: Vec::new(), used: Default::default() };
        evaluate(condition, &mut scope).map_err(|error| error.to_string())
    }

    #[test]
    fn answers_what_it_can() {
        let cases = [
            ("yes || no && no", Some(true)),
            ("(yes || no) && no", Some(false)),
            ("!no&&!!yes", Some(true)),
            ("version > 12.9 && version < '13'", Some(true)),
            ("version == 12.10.0 && version != '12.10.0'", Some(true)),
            ("no < 1 || no >= 1", Some(false)),
            ("'b c' in list && !('b' in list)", Some(true)),
            ("yes == 'ON' && no == false", Some(true)),
            ("cuda.found || yes", Some(true)),
            ("cuda.found && no", Some(false)),
            ("!cuda.found && yes", None),
            ("cuda.version >= 11", None),
        ];
        for (condition, expected) in cases {
            assert_eq!(answer(condition), Ok(expected), "{condition}");
        }
    }

    #[test]
    fn says_what_is_wrong() {
        let cases = [
            ("yes || cuda.fuond", "did you mean `cuda.found`"),
            ("yes and no", "found `and`"),
            ("(yes", "expected `)`"),
            ("", "expected a name"),
            ("version > 'new'", "compares versions"),
            ("'a", "never closed"),
            (&"(".repeat(100_000), "nest only"),
        ];
        for (condition, part) in cases {
            assert!(answer(condition).unwrap_err().contains(part), "{condition}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn negating_any_text_negates_its_answer(
            condition in "(yes|no|cuda\\.found|version|1\\.2|'é'|&&|\\|\\||[!()<' ]|==| in ){0,7}"
        ) {
            if let Ok(plain) = answer(&condition) {
                prop_assert_eq!(answer(&format!("!({condition})")), Ok(not(plain)));
            }
        }
    }
}
