//! Conditions such as `ompt && !(cuda.version < 11.2 || 'sm_90' in built.archs)`.
//!
//! The answer is `None` if it rests on something that is not known.

use std::rc::Rc;

use itertools::Itertools;
use offconf_cmake::template::is_in_name;
use offconf_probes::Version;

use super::limits::DEEPEST_CONDITION;
use super::values::{LookUp, Value};
use crate::error::{Error, Result};

const COMPARISONS: &[&str] = &["==", "!=", "<=", ">=", "<", ">", "in "];
const GRAMMAR: &str =
    "a condition has names, 'text', versions, !, &&, ||, parentheses, ==, !=, <, <=, >, >= and in";

/// Refuses a name and a quoted text that can never be equal.
type CanEqual<'a> = &'a dyn Fn(&str, &str) -> Result<()>;

struct Parser<'a> {
    rest: &'a str,
    look_up: LookUp<'a>,
    /// Only a check has this.
    can_equal: Option<CanEqual<'a>>,
}

enum Operand<'a> {
    Name(&'a str, Option<Rc<Value>>),
    Quoted(&'a str),
    Number(&'a str),
}

/// A name is not looked up if what comes before it settles the answer.
pub fn evaluate(condition: &str, look_up: LookUp) -> Result<Option<bool>> {
    Parser { rest: condition, look_up, can_equal: None }.whole()
}

/// Looks up every name, and checks every comparison.
pub fn check(condition: &str, look_up: LookUp, can_equal: CanEqual) -> Result<()> {
    Parser { rest: condition, look_up, can_equal: Some(can_equal) }.whole().map(drop)
}

impl<'a> Parser<'a> {
    fn whole(mut self) -> Result<Option<bool>> {
        let answer = self.any(0)?;
        if self.rest.trim().is_empty() { Ok(answer) } else { Err(self.expected("`&&` or `||`")) }
    }

    fn any(&mut self, depth: usize) -> Result<Option<bool>> {
        self.series("||", true, |this| this.series("&&", false, |this| this.one(depth)))
    }

    /// Terms joined by `sign`. One that is `decisive` settles the answer.
    fn series(
        &mut self,
        sign: &str,
        decisive: bool,
        term: impl Fn(&mut Self) -> Result<Option<bool>>,
    ) -> Result<Option<bool>> {
        let (mut answer, look_up) = (term(self)?, self.look_up);
        while self.eat(sign) {
            if answer == Some(decisive) && self.can_equal.is_none() {
                self.look_up = &|_| Ok(None);
            }
            let next = term(self)?;
            if next == Some(decisive) || answer == Some(!decisive) {
                answer = next;
            }
        }
        self.look_up = look_up;
        Ok(answer)
    }

    fn one(&mut self, depth: usize) -> Result<Option<bool>> {
        if depth > DEEPEST_CONDITION {
            return Err(Error::new(format!("a condition may nest only {DEEPEST_CONDITION} deep")));
        }
        if self.eat("!") {
            return Ok(self.one(depth + 1)?.map(|answer| !answer));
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
            "true" | "false" => Operand::Name(word, Some(Rc::new(Value::Flag(word == "true")))),
            "not" | "NOT" => return Err(self.expected("`!`")),
            _ if word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => {
                Operand::Number(word)
            }
            _ => Operand::Name(word, (self.look_up)(word)?),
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
            if let (Operand::Name(name, _), Some(can_equal)) = (other, self.can_equal) {
                can_equal(name, text)?;
            }
        }
        let (Some(a), Some(b)) = (left.value(), right.value()) else { return Ok(None) };
        let versions = Version::leading(&a.spelt()).zip(Version::leading(&b.spelt()));
        let order = versions.map(|(a, b)| a.cmp(&b));
        let is_equal = match (&*a, &*b) {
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
            _ => b.spelt().split(';').contains(&*a.spelt()),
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
    fn value(&self) -> Option<Rc<Value>> {
        match self {
            Operand::Name(_, value) => value.clone(),
            Operand::Quoted(text) | Operand::Number(text) => Some(Rc::new(Value::text(Some(text)))),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn answer(condition: &str) -> Result<Option<bool>, String> {
        let look_up = |name: &str| match name {
            "yes" => Ok(Some(Rc::new(Value::Flag(true)))),
            "no" => Ok(Some(Rc::new(Value::EMPTY))),
            "version" => Ok(Some(Rc::new(Value::Text("12.10".into())))),
            "list" => Ok(Some(Rc::new(Value::list(["a", "b c"])))),
            "never" => Err(Error::new("`never` was looked up")),
            _ => Ok(None),
        };
        evaluate(condition, &look_up).map_err(|error| error.to_string())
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
            ("no && never || yes || (never)", Some(true)),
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
                prop_assert_eq!(answer(&format!("!({condition})")), Ok(plain.map(|plain| !plain)));
            }
        }
    }
}
