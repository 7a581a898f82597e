//! `foreach` and `while`.

use std::rc::Rc;

use super::Interpreter;
use super::flow::Flow;
use crate::code::Code;
use crate::error::{Error, Result};
use crate::symbol::{Arg, Symbol};
use crate::value::Value;
use crate::{bail, list, numbers};

impl Interpreter {
    #[inline(never)]
    pub(super) fn run_while(&mut self, code: &Rc<Code>, at: usize) -> Result<Flow> {
        let statement = &code.statements[at];
        if statement.words.is_empty() {
            bail!("`while` needs a condition");
        }
        self.repeat(code, at, |cx| {
            cx.site = statement.site;
            cx.holds(code, statement)
        })
    }

    /// Runs the body of the loop at `at` for as long as `advance` says.
    #[inline]
    fn repeat(
        &mut self,
        code: &Rc<Code>,
        at: usize,
        mut advance: impl FnMut(&mut Interpreter) -> Result<bool>,
    ) -> Result<Flow> {
        let body = at + 1..at + code.statements[at].to_end as usize;
        self.loops += 1;
        let mut flow = Flow::Next;
        while matches!(flow, Flow::Next | Flow::Continue) && advance(self)? {
            flow = self.run_nested(code, body.clone())?;
        }
        self.loops -= 1;
        Ok(if flow == Flow::Return { flow } else { Flow::Next })
    }

    #[inline(never)]
    pub(super) fn run_foreach(&mut self, code: &Rc<Code>, at: usize) -> Result<Flow> {
        let compiled = self.compiled(code, &code.statements[at])?;
        self.with_arguments(code, compiled, |cx, args, _| cx.foreach_with(code, at, args))
    }

    #[inline(never)]
    fn foreach_with(&mut self, code: &Rc<Code>, at: usize, args: &[Arg]) -> Result<Flow> {
        match (args.iter().position(|arg| arg == "IN"), args) {
            (_, []) => bail!("`foreach` needs a variable"),
            (Some(keyword), _) => self.foreach_in(code, at, &args[..keyword], &args[keyword + 1..]),
            (None, [name, keyword, bounds @ ..]) if keyword == "RANGE" => {
                self.foreach(code, at, name, range(bounds)?.map(Value::from))
            }
            (None, [name, items @ ..]) => {
                self.foreach(code, at, name, items.iter().map(Value::from))
            }
        }
    }

    fn foreach(
        &mut self,
        code: &Rc<Code>,
        at: usize,
        name: &Arg,
        mut items: impl Iterator<Item = Value>,
    ) -> Result<Flow> {
        let (name, site) = (self.symbol(name), self.site);
        let before = self.loop_variable(name);
        let flow = self.repeat(code, at, |cx| {
            let Some(item) = items.next() else { return Ok(false) };
            cx.site = site;
            cx.set(name, item);
            cx.run_watchers()?;
            Ok(true)
        })?;
        self.site = site;
        self.bind(name, before);
        Ok(flow)
    }

    /// What a loop's variable goes back to.
    fn loop_variable(&self, name: Symbol) -> Option<Value> {
        if self.is_new(124) { self.get_normal(name).cloned() } else { Some(self.value(name)) }
    }

    fn foreach_in(
        &mut self,
        code: &Rc<Code>,
        at: usize,
        names: &[Arg],
        args: &[Arg],
    ) -> Result<Flow> {
        let Some(first_name) = names.first() else { bail!("`foreach` needs a variable before IN") };
        match args {
            [keyword, lists @ ..] if keyword == "ZIP_LISTS" => {
                return self.foreach_zipped(code, at, names, lists);
            }
            [_, ..] if names.len() > 1 => bail!("only ZIP_LISTS takes more than one variable"),
            [keyword, name] if keyword == "LISTS" && !is_in_keyword(name) => {
                let list = self.value(name);
                return self.foreach(code, at, first_name, list::all_values(&list));
            }
            [keyword, items @ ..] if keyword == "ITEMS" && !items.iter().any(is_in_keyword) => {
                return self.foreach(code, at, first_name, items.iter().map(Value::from));
            }
            _ => {}
        }
        let (mut items, mut keyword) = (self.spare(), &[][..]);
        for arg in args {
            match (&arg[..], keyword) {
                (b"ZIP_LISTS", _) => bail!("ZIP_LISTS cannot be used with LISTS or ITEMS"),
                (b"LISTS" | b"ITEMS", _) => keyword = arg,
                (_, b"LISTS") => items.extend(list::all_values(&self.value(arg)).map(Arg::from)),
                (_, b"ITEMS") => items.push(arg.clone()),
                _ => {
                    let error = Error::new(format!("`{arg}` cannot follow IN"));
                    return Err(error.suggest(arg, ["LISTS", "ITEMS", "ZIP_LISTS"]));
                }
            }
        }
        let flow = self.foreach(code, at, first_name, items.iter().map(Value::from));
        self.recycle(items);
        flow
    }

    fn foreach_zipped(
        &mut self,
        code: &Rc<Code>,
        at: usize,
        names: &[Arg],
        lists: &[Arg],
    ) -> Result<Flow> {
        if lists.iter().any(|list| list == "LISTS" || list == "ITEMS" || list == "ZIP_LISTS") {
            bail!("ZIP_LISTS cannot be used with LISTS or ITEMS, or twice");
        }
        let names: Vec<_> = match names {
            [name] => (0..lists.len()).map(|at| self.symbol(format!("{name}_{at}"))).collect(),
            _ => names.iter().map(|name| self.symbol(name)).collect(),
        };
        if names.len() != lists.len() {
            bail!("`foreach` has {} variables for {} lists", names.len(), lists.len());
        }
        let lists: Vec<_> = lists.iter().map(|list| list::split_all(&self.value(list))).collect();
        let before: Vec<_> = names.iter().map(|name| self.loop_variable(*name)).collect();
        let (mut rows, site) = (0..lists.iter().map(Vec::len).max().unwrap_or(0), self.site);
        let flow = self.repeat(code, at, |cx| {
            let Some(row) = rows.next() else { return Ok(false) };
            cx.site = site;
            for (name, list) in names.iter().zip(&lists) {
                cx.bind(*name, list.get(row).cloned());
            }
            Ok(true)
        })?;
        self.site = site;
        names.iter().zip(before).for_each(|(name, value)| self.bind(*name, value));
        Ok(flow)
    }
}

#[inline(always)]
fn is_in_keyword(arg: &Arg) -> bool {
    arg == "LISTS" || arg == "ITEMS" || arg == "ZIP_LISTS"
}

fn range(bounds: &[Arg]) -> Result<impl Iterator<Item = i64> + use<>> {
    let number = |text: &Arg| match numbers::leading_integer(text) {
        Some((number, _)) if i32::try_from(number).is_ok() => Ok(number),
        Some(_) => bail!("`{text}` is too large for a range"),
        None => bail!("`{text}` is not an integer"),
    };
    let (start, stop, step) = match bounds {
        [stop] => (0, number(stop)?, 0),
        [start, stop] => (number(start)?, number(stop)?, 0),
        [start, stop, step] => (number(start)?, number(stop)?, number(step)?),
        _ => (0, 0, 0),
    };
    let step = if step != 0 {
        step
    } else if start > stop {
        -1
    } else {
        1
    };
    if (stop - start) * step < 0 {
        bail!("a range cannot go from {start} to {stop} in steps of {step}");
    }
    Ok((0..(stop - start) / step + 1).map(move |index| start + index * step))
}
