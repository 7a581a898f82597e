//! The commonest uses of `set`, done without a vector of arguments and without copying a value.

use super::{Builtin, Interpreter};
use crate::code::{Arguments, Code, Compiled, Operand, Shape, is_option_of_set as is_keyword};
use crate::error::Result;
use crate::symbol::{Arg, Symbol};
use crate::value::Value;
use crate::{list, value};

/// How long a value must be before `set` takes care not to copy it.
const WORTH_APPENDING: usize = 64;

impl Interpreter {
    /// Runs `set`, with the command itself for what has no shortcut.
    #[inline(never)]
    pub(super) fn run_set(&mut self, run: Builtin, code: &Code, compiled: &Compiled) -> Result<()> {
        match (&compiled.shape, &compiled.arguments) {
            (Shape::Other, _) => {}
            _ if self.is_watched => {}
            (Shape::Constant(name, value), _) => {
                self.set(name, value);
                return Ok(());
            }
            (Shape::AppendText(_) | Shape::AppendItems(_), _) if self.append(code, compiled)? => {
                return Ok(());
            }
            (Shape::Assign(name) | Shape::AppendText(name), Arguments::Varying(operands)) => {
                return self.assign(run, code, *name, &operands[1]);
            }
            _ => {}
        }
        self.run_builtin(run, code, compiled)
    }

    #[inline(always)]
    fn assign(&mut self, run: Builtin, code: &Code, name: Symbol, operand: &Operand) -> Result<()> {
        let (Operand::Quoted(template) | Operand::Unquoted(template)) = operand else {
            return run(self, &[self.name_of(name).clone().into(), operand.blank()]);
        };
        let (mut value, is_quoted) = (Value::EMPTY, matches!(operand, Operand::Quoted(_)));
        self.fill_into(code, template, &mut value)?;
        let is_whole = is_quoted || !value.is_empty() && !value.has_semicolon();
        if is_whole && !is_keyword(&value) {
            self.set(name, value);
            return Ok(());
        }
        self.assign_list(run, name, value, is_whole)
    }

    #[inline(never)]
    fn assign_list(
        &mut self,
        run: Builtin,
        name: Symbol,
        list: Value,
        is_whole: bool,
    ) -> Result<()> {
        if !is_whole && list::survives_splitting(&list) && !ends_with_keyword(&list) {
            self.set(name, list);
            return Ok(());
        }
        let mut args = self.spare();
        args.push(self.name_of(name).clone().into());
        if is_whole {
            args.push(Arg::from(list));
        } else {
            super::expand::split_into(&list, &mut args)?;
        }
        run(self, &args)?;
        self.recycle(args);
        Ok(())
    }

    /// Does `set(NAME "${NAME}…")` or `set(NAME ${NAME} …)` in place, if that is safe and pays.
    #[inline(never)]
    fn append(&mut self, code: &Code, compiled: &Compiled) -> Result<bool> {
        let (Shape::AppendText(name) | Shape::AppendItems(name), Arguments::Varying(operands)) =
            (&compiled.shape, &compiled.arguments)
        else {
            return Ok(false);
        };
        if self.peek(name).is_none_or(|old| old.len() < WORTH_APPENDING) {
            return Ok(false);
        }
        if let Operand::Quoted(template) = &operands[1] {
            let mut more = Value::EMPTY;
            self.fill_pieces(code, &template.pieces()[1..], &mut more)?;
            let value = self.modify(name);
            value::check_size(value.len() + more.len())?;
            value.push(&more);
            return Ok(true);
        }
        if !self.peek(name).is_some_and(|old| old.is_marked() || list::survives_splitting(old)) {
            return Ok(false);
        }
        let mut items = self.spare();
        self.expand(code, &operands[2..], &mut items)?;
        let value = self.modify(name);
        let is_plain_set = !ends_with_keyword(value) && !items.iter().any(|item| is_keyword(item));
        if is_plain_set {
            for item in &items {
                value::check_size(value.len() + item.len())?;
                value.push_item(item);
            }
            if items.iter().all(|item| list::survives_splitting(item)) {
                value.mark();
            }
        }
        self.recycle(items);
        Ok(is_plain_set)
    }
}

/// Whether `set` could take one of the last items for an option.
fn ends_with_keyword(list: &[u8]) -> bool {
    list.rsplit(|byte| *byte == b';').take(4).any(is_keyword)
}
