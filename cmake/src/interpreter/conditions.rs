//! Decides the conditions of `if`, `elseif` and `while`.

use std::path::PathBuf;

use rustix::fs::Access;

use super::Interpreter;
use crate::code::condition::{self, Binary, Input, Plan, Relation, Step, Unary};
use crate::code::{Block, Code, Role, Shape, Statement};
use crate::error::{Error, Result};
use crate::policy::{self, Category, PolicyState};
use crate::symbol::Arg;
use crate::value::{self, Value};
use crate::{list, numbers, pure_path, regex};

impl Interpreter {
    #[inline]
    pub(super) fn holds(&mut self, code: &Code, statement: &Statement) -> Result<bool> {
        let compiled = self.compiled(code, statement)?;
        self.with_arguments(code, compiled, |cx, args, is_one_each| {
            let is_keyword = |gap: &usize| condition::keyword(&args[*gap]).is_some();
            match &compiled.shape {
                Shape::Condition(plan) if is_one_each && !compiled.gaps.iter().any(is_keyword) => {
                    cx.follow(&plan.steps, args)
                }
                _ => cx.holds_unplanned(statement.role, args),
            }
        })
    }

    /// Whether these arguments hold as a condition.
    pub fn condition(&mut self, args: &[Arg]) -> Result<bool> {
        self.holds_unplanned(Role::Command, args)
    }

    #[inline(never)]
    fn holds_unplanned(&mut self, role: Role, args: &[Arg]) -> Result<bool> {
        let mut keywords = Vec::with_capacity(args.len());
        for (index, arg) in args.iter().enumerate() {
            let keyword = condition::keyword(arg);
            let policy =
                keyword.and_then(|keyword| keyword.policy()).filter(|it| !self.is_new(*it));
            if let Some(policy) = policy.filter(|it| self.policy(*it) == PolicyState::Warn)
                && (1..args.len() - 1).contains(&index)
            {
                let detail = format!(
                    "\n{arg} will be interpreted as an operator when the policy is set to NEW.  \
                     Since the policy is not set the OLD behavior will be used."
                );
                self.warn_policy(policy, "", &detail)?;
            }
            keywords.push(keyword.filter(|_| policy.is_none()));
        }
        let plan = Plan::new(keywords.into_iter());
        let mut outcome = self.follow(&plan.steps, args)?;
        if let Some(mistake) = plan.mistake {
            self.refuse_condition(role, args, mistake)?;
            outcome = false;
        }
        Ok(outcome)
    }

    fn refuse_condition(&mut self, role: Role, args: &[Arg], mistake: &str) -> Result<()> {
        let quote = |arg: &Arg| {
            let text = arg.text().replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$");
            format!(" \"{text}\"")
        };
        let given: String = args.iter().map(quote).collect();
        match (role, self.policy(130)) {
            (Role::Open(Block::While), PolicyState::Old) => Ok(()),
            (Role::Open(Block::While), PolicyState::Warn) => {
                let detail = format!("\nwhile() given incorrect arguments:\n {given}\n{mistake}");
                self.warn_policy(130, "", &detail)
            }
            _ => {
                let error = Error::new(format!("this is not a condition:{given:.400}"));
                Err(error.help(if mistake.contains("parenthesis") {
                    "close each parenthesis"
                } else {
                    "put quotes around a reference that may be empty or a list, as in \"${NAME}\""
                }))
            }
        }
    }

    #[inline]
    fn follow(&mut self, steps: &[Step], args: &[Arg]) -> Result<bool> {
        let outcome = match steps {
            [only] => self.step(*only, args)?,
            _ => {
                self.outcomes.clear();
                for step in steps {
                    let outcome = self.step(*step, args)?;
                    self.outcomes.push(outcome);
                }
                self.outcomes.last() == Some(&true)
            }
        };
        self.run_watchers()?;
        Ok(outcome)
    }

    #[inline]
    fn step(&mut self, step: Step, args: &[Arg]) -> Result<bool> {
        let truth = |input| match input {
            Input::Argument(index) => self.is_true(&args[index as usize]),
            Input::Outcome(index) => self.outcomes[index as usize],
        };
        let arg = |input| match input {
            Input::Argument(index) => args[index as usize].clone(),
            Input::Outcome(_) => Arg::new(truth(input).into(), true),
        };
        Ok(match step {
            Step::False => false,
            Step::Truth(input) => truth(input),
            Step::Not(input) => !truth(input),
            Step::And(left, right) => truth(left) & truth(right),
            Step::Or(left, right) => truth(left) | truth(right),
            Step::Unary(test, Input::Argument(index)) => self.unary(test, &args[index as usize]),
            Step::Unary(test, input) => self.unary(test, &arg(input)),
            Step::Binary(test, Input::Argument(left), Input::Argument(right)) => {
                self.binary(test, &args[left as usize], &args[right as usize])?
            }
            Step::Binary(test, left, right) => self.binary(test, &arg(left), &arg(right))?,
        })
    }

    #[inline(always)]
    fn is_true(&self, arg: &Arg) -> bool {
        match arg.constant() {
            Some(truth) => truth,
            None => !arg.is_quoted() && self.get(arg).is_some_and(|value| !value::is_off(value)),
        }
    }

    /// The variable that the argument names, or else the argument.
    #[inline(always)]
    fn variable_or_text<'a>(&'a self, arg: &'a Arg) -> &'a Value {
        if arg.is_quoted() { arg } else { self.get(arg).unwrap_or(arg) }
    }

    #[inline(never)]
    fn unary(&self, test: Unary, arg: &Arg) -> bool {
        let exists = |kind| self.hooks.exists.is_some_and(|exists| exists(self, kind, arg));
        let allows =
            |access| self.tested(arg).is_some_and(|path| rustix::fs::access(path, access).is_ok());
        match test {
            Unary::Defined => match (arg.within("ENV"), arg.within("CACHE")) {
                (Some(name), _) => self.env(name).is_some(),
                (_, Some(name)) => self.cache_entry(name).is_some(),
                _ => self.is_defined(arg),
            },
            Unary::Command => self.has_command(arg),
            Unary::Policy => policy::parse(arg).is_some(),
            Unary::Diagnostic => Category::ALL.iter().any(|category| *arg == *category.name()),
            Unary::Rule => exists("RULE"),
            Unary::Target => exists("TARGET"),
            Unary::Test => exists("TEST"),
            Unary::IsAbsolute => matches!(arg.first(), Some(b'/' | b'~')),
            Unary::Exists | Unary::IsReadable => allows(Access::READ_OK),
            Unary::IsWritable => allows(Access::WRITE_OK),
            Unary::IsExecutable => allows(Access::EXEC_OK),
            Unary::IsDirectory => self.tested(arg).is_some_and(|path| path.is_dir()),
            Unary::IsSymlink => self.tested(arg).is_some_and(|path| path.is_symlink()),
        }
    }

    /// The path to test, unless it is empty.
    fn tested(&self, path: &Value) -> Option<PathBuf> {
        let path = (!path.is_empty()).then(|| self.working_dir.path().join(path.path()))?;
        self.consult(&path);
        Some(path)
    }

    fn binary(&mut self, test: Binary, left: &Arg, right: &Arg) -> Result<bool> {
        let both = || (self.variable_or_text(left), self.variable_or_text(right));
        Ok(match test {
            Binary::Strings(Relation::Equal) => {
                let (left, right) = both();
                left == right
            }
            Binary::Strings(relation) => {
                let (left, right) = both();
                relation.holds(left.cmp(right))
            }
            Binary::Numbers(relation) => {
                let (left, right) = both();
                let order = numbers::leading_real(left).zip(numbers::leading_real(right));
                let order = order.and_then(|((left, _), (right, _))| left.partial_cmp(&right));
                order.is_some_and(|order| relation.holds(order))
            }
            Binary::Versions(relation) => {
                let (left, right) = both();
                relation.holds(numbers::compare_versions(left, right))
            }
            Binary::Matches => {
                let subject = self.variable_or_text(left).clone();
                regex::matches(self, right, &subject)?
            }
            Binary::InList => {
                let item = self.variable_or_text(left);
                self.get(right).is_some_and(|list| {
                    list.is_empty() && item.is_empty() || list::contains(list, item)
                })
            }
            Binary::IsNewerThan => {
                let time = |path: &Arg| self.tested(path)?.metadata().ok()?.modified().ok();
                time(left).zip(time(right)).is_none_or(|(left, right)| left >= right)
            }
            Binary::PathEqual => {
                let (left, right) = both();
                pure_path::are_equal(left, right)
            }
            Binary::PathIsPrefix => {
                let (prefix, path) = both();
                if prefix.is_empty() {
                    self.empty_path_is_prefix()?
                } else {
                    pure_path::is_prefix(prefix, path)
                }
            }
        })
    }

    /// What policy CMP0223 says, with its warning.
    pub fn empty_path_is_prefix(&mut self) -> Result<bool> {
        if self.policy(223) == PolicyState::Warn {
            self.warn_policy(223, "", "")?;
        }
        Ok(!self.is_new(223))
    }
}
