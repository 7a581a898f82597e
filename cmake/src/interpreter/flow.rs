//! Runs statements in order: commands, branches, scope blocks, and the ways out of them.

use std::ops::Range;
use std::rc::Rc;

use super::{Builtin, Command, Interpreter, Isolation};
use crate::bail;
use crate::code::{Block, Code, Compiled, Role, Statement};
use crate::error::{Error, Result};
use crate::policy::{Category, PolicyState};
use crate::symbol::{Arg, Symbol};

/// Where control goes after a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

/// The stack that is left free for one command, and how the stack grows when there is less.
const STACK_MARGIN: usize = 512 << 10;
const STACK_SEGMENT: usize = 8 << 20;
const MOST_STACK_SEGMENTS: usize = 64;

#[inline(always)]
fn stack_position() -> usize {
    let local = 0u8;
    (&raw const local).addr()
}

pub fn stack_limit() -> usize {
    stack_position().saturating_sub(stacker::remaining_stack().unwrap_or(0)) + STACK_MARGIN
}

/// Stands in the table of commands for those that are resolved when a file is read.
pub fn called_indirectly(cx: &mut Interpreter, _: &[Arg]) -> Result<()> {
    bail!("`{}` cannot be called from here", cx.command_name())
}

impl Interpreter {
    pub(super) fn run_block(&mut self, code: &Rc<Code>, range: Range<usize>) -> Result<Flow> {
        let mut at = range.start;
        while at < range.end {
            let statement = &code.statements[at];
            self.site = statement.site;
            let flow =
                if self.is_observed { self.run_observed(code, at) } else { self.run_one(code, at) };
            match flow {
                Ok(Flow::Next) => at += statement.to_end as usize + 1,
                Ok(flow) => return Ok(flow),
                Err(error) => return Err(error.through(|| self.stack())),
            }
        }
        Ok(Flow::Next)
    }

    /// Runs a block within another, with more stack if it needs that.
    #[inline]
    pub(super) fn run_nested(&mut self, code: &Rc<Code>, range: Range<usize>) -> Result<Flow> {
        if stack_position() < self.stack_limit {
            return self.run_on_new_stack(code, range);
        }
        self.run_block(code, range)
    }

    #[cold]
    fn run_on_new_stack(&mut self, code: &Rc<Code>, range: Range<usize>) -> Result<Flow> {
        if self.stack_segments == MOST_STACK_SEGMENTS {
            let error = Error::new("calls and blocks are nested too deeply");
            return Err(error.help("look for a recursion that does not end"));
        }
        self.stack_segments += 1;
        let limit = self.stack_limit;
        let flow = stacker::grow(STACK_SEGMENT, || {
            self.stack_limit = stack_limit();
            self.run_block(code, range)
        });
        self.stack_limit = limit;
        self.stack_segments -= 1;
        flow
    }

    #[inline(always)]
    pub(super) fn run_one(&mut self, code: &Rc<Code>, at: usize) -> Result<Flow> {
        let statement = &code.statements[at];
        match statement.role {
            Role::Command => self.run_command(code, statement),
            Role::Open(block) => {
                if statement.ends_oddly {
                    self.check_end(code, at)?;
                }
                match block {
                    Block::If => self.run_if(code, at),
                    Block::Foreach => self.run_foreach(code, at),
                    Block::While => self.run_while(code, at),
                    Block::Scope => self.run_scope_block(code, at),
                    Block::Function | Block::Macro => self.define(code, at).map(|()| Flow::Next),
                }
            }
            role => self.leave(role, code, statement),
        }
    }

    #[inline(always)]
    fn run_command(&mut self, code: &Rc<Code>, statement: &Statement) -> Result<Flow> {
        match self.commands.get(statement.command.index()) {
            Some(&Some(Command::Builtin(run))) => {
                let compiled = self.compiled(code, statement)?;
                self.run_builtin(run, code, compiled)?;
            }
            Some(&Some(Command::Set(run))) => {
                let compiled = self.compiled(code, statement)?;
                self.run_set(run, code, compiled)?;
            }
            Some(&Some(Command::Language(run))) => return self.run_language(run, code, statement),
            Some(&Some(Command::Guard(run))) => {
                let args = self.arguments(code, statement)?;
                return Ok(if run(self, &args)? { Flow::Return } else { Flow::Next });
            }
            Some(Some(Command::Function(function))) => {
                let function = function.clone();
                let args = self.arguments(code, statement)?;
                self.call_function(&function, args)?;
            }
            Some(Some(Command::Macro(definition))) => {
                let definition = definition.clone();
                let args = self.arguments(code, statement)?;
                return self.call_macro(&definition, args);
            }
            _ => return Err(self.unknown_command(self.command_name())),
        }
        Ok(Flow::Next)
    }

    #[inline(always)]
    pub(super) fn run_builtin(
        &mut self,
        run: Builtin,
        code: &Code,
        compiled: &Compiled,
    ) -> Result<()> {
        self.with_arguments(code, compiled, |cx, args, _| run(cx, args))
    }

    #[cold]
    pub(super) fn unknown_command(&self, name: &[u8]) -> Error {
        let known: Vec<_> = self.command_names().map(|name| name.text()).collect();
        Error::new(format!("there is no command `{}`", String::from_utf8_lossy(name)))
            .suggest(name, known.iter().map(|name| &**name))
    }

    #[inline]
    fn run_if(&mut self, code: &Rc<Code>, mut at: usize) -> Result<Flow> {
        loop {
            let clause = &code.statements[at];
            let next = at + clause.to_next as usize;
            if clause.role == Role::Else || self.holds(code, clause)? {
                return self.run_nested(code, at + 1..next);
            }
            at = next;
            let clause = &code.statements[at];
            if clause.role == Role::Close(Block::If) {
                return Ok(Flow::Next);
            }
            self.site = clause.site;
            if self.is_observed {
                self.trace(code, clause)?;
            }
            if clause.role == Role::ElseIf && clause.words.is_empty() {
                let text = "ELSEIF called with no arguments, it will be skipped.";
                self.diagnose(Category::Author, text)?;
            }
        }
    }

    #[inline(never)]
    fn run_scope_block(&mut self, code: &Rc<Code>, at: usize) -> Result<Flow> {
        let statement = &code.statements[at];
        let args = self.arguments(code, statement)?;
        let (has_variables, isolation, propagated) = self.block_options(&args)?;
        self.recycle(args);
        let body = at + 1..at + statement.to_end as usize;
        let run = |cx: &mut Interpreter| cx.isolated(isolation, |cx| cx.run_nested(code, body));
        if !has_variables {
            return run(self);
        }
        self.in_scope(|cx| {
            let flow = run(cx)?;
            if flow == Flow::Return {
                cx.propagate(&cx.propagated.clone())?;
            }
            cx.propagate(&propagated)?;
            Ok(flow)
        })
    }

    fn block_options(&mut self, args: &[Arg]) -> Result<(bool, Isolation, Vec<Symbol>)> {
        let (mut scopes, mut propagated, mut keyword) = (None, Vec::new(), &[][..]);
        for arg in args {
            match (&arg[..], keyword) {
                (b"SCOPE_FOR", _) => (keyword, scopes) = (arg, scopes.or(Some([false; 3]))),
                (b"PROPAGATE", _) => keyword = arg,
                (_, b"PROPAGATE") => propagated.push(self.symbol(arg)),
                (_, b"SCOPE_FOR") => {
                    let known = ["VARIABLES", "POLICIES", "DIAGNOSTICS"];
                    let Some(index) = known.iter().position(|name| arg == name) else {
                        let error = Error::new(format!("a block has no scope for `{arg}`"));
                        return Err(error.suggest(arg, known));
                    };
                    scopes.get_or_insert_default()[index] = true;
                }
                _ => {
                    let error = Error::new(format!("`block` does not take `{arg}`"));
                    return Err(error.suggest(arg, ["SCOPE_FOR", "PROPAGATE"]));
                }
            }
        }
        let [variables, policies, diagnostics] = scopes.unwrap_or([true; 3]);
        if !(variables || policies || diagnostics) {
            bail!("SCOPE_FOR needs VARIABLES, POLICIES or DIAGNOSTICS");
        }
        if !variables && !propagated.is_empty() {
            bail!("PROPAGATE needs a scope for VARIABLES");
        }
        Ok((variables, Isolation { policies, diagnostics }, propagated))
    }

    /// Gives the scope around this one these variables, as they are here.
    pub(super) fn propagate(&mut self, names: &[Symbol]) -> Result<()> {
        names.iter().try_for_each(|name| self.raise(*name, self.scopes.get(*name).cloned()))
    }

    /// Hands on the variables of a `return(PROPAGATE)` that has reached its function or file.
    #[inline]
    pub(super) fn finish_return(&mut self) -> Result<()> {
        if self.propagated.is_empty() {
            return Ok(());
        }
        let mut names = std::mem::take(&mut self.propagated);
        self.propagate(&names)?;
        names.clear();
        self.propagated = names;
        Ok(())
    }

    #[inline(never)]
    fn leave(&mut self, role: Role, code: &Code, statement: &Statement) -> Result<Flow> {
        let args = self.arguments(code, statement)?;
        let flow = self.leave_with(role, &args);
        self.recycle(args);
        flow
    }

    /// Does `break`, `continue` or `return`.
    pub(super) fn leave_with(&mut self, role: Role, args: &[Arg]) -> Result<Flow> {
        let (name, flow) = match role {
            Role::Break => ("break", Flow::Break),
            Role::Continue => ("continue", Flow::Continue),
            Role::Return => return self.start_return(args),
            _ => bail!("a block cannot be opened, continued or ended from here"),
        };
        if self.loops == 0 {
            bail!("`{name}` is outside any `foreach` or `while`");
        }
        if !args.is_empty() {
            bail!("`{name}` takes no arguments");
        }
        Ok(flow)
    }

    fn start_return(&mut self, args: &[Arg]) -> Result<Flow> {
        self.propagated.clear();
        let Some((keyword, names)) = args.split_first() else { return Ok(Flow::Return) };
        match self.policy(140) {
            PolicyState::New if keyword == "PROPAGATE" => {
                for name in names {
                    let name = self.symbol(name);
                    self.propagated.push(name);
                }
            }
            PolicyState::New => {
                let error = Error::new(format!("`return` does not take `{keyword}`"));
                return Err(error.suggest(keyword, ["PROPAGATE"]));
            }
            state => {
                if state == PolicyState::Warn {
                    let detail = "\nreturn() checks its arguments when the policy is set to NEW. \
                        Since the policy is not set the OLD behavior will be used so the arguments \
                        will be ignored.";
                    self.warn_policy(140, "", detail)?;
                }
                // CMake ignores not just the arguments, but the whole command.
                return Ok(Flow::Next);
            }
        }
        Ok(Flow::Return)
    }

    /// Warns of a block whose end does not repeat its start.
    #[cold]
    fn check_end(&mut self, code: &Code, at: usize) -> Result<()> {
        let start = &code.statements[at];
        let end = &code.statements[at + start.to_end as usize];
        if let Role::Open(Block::Foreach | Block::Function | Block::Macro) = start.role {
            let (first, last) = (self.arguments(code, start)?, self.arguments(code, end)?);
            if last.first().is_none_or(|name| first.first().is_some_and(|it| it.value == **name)) {
                return Ok(());
            }
        }
        let [opening, closing] = [start, end].map(|statement| self.frame(statement.site));
        let text = if start.role == Role::Open(Block::Scope) {
            format!("A logical block closing on the line\n  {closing}\nhas unexpected arguments.")
        } else {
            format!(
                "A logical block opening on the line\n  {opening}\ncloses on the line\n  \
                 {closing}\nwith mis-matching arguments."
            )
        };
        self.diagnose_file(Category::Author, text)
    }
}
