//! A script's function that `list` calls for its items.

use crate::value::is_on;
use crate::{Arg, Error, Interpreter, Result, Value, bail};

/// How many callbacks there have been. Each gets a variable of its own, since they can nest.
#[derive(Default)]
struct Count(usize);

pub struct Callback {
    function: Value,
    output: Value,
}

impl Callback {
    pub fn new(cx: &mut Interpreter, function: &Value) -> Result<Self> {
        if !cx.has_command(function) {
            bail!("there is no function `{function:.80}`");
        }
        if cx.is_macro(function) {
            bail!("`{function}` is a macro, but list() can call only a function");
        }
        let Count(count) = cx.state();
        *count += 1;
        Ok(Self { function: function.clone(), output: format!("_list_result_{count}_").into() })
    }

    pub fn call(&self, cx: &mut Interpreter, inputs: &[&Value]) -> Result<Value> {
        let inputs = inputs.iter().copied().chain([&self.output]);
        let args: Vec<Arg> = inputs.map(|input| Arg::new(input.clone(), true)).collect();
        cx.call(&self.function, &args)?;
        let result = cx.get(&self.output).cloned();
        cx.unset(&self.output);
        result.ok_or_else(|| {
            Error::new(format!("`{}` did not set its output variable", self.function))
                .help("its last argument names the variable, which it must set with PARENT_SCOPE")
        })
    }

    pub fn is_true(&self, cx: &mut Interpreter, inputs: &[&Value]) -> Result<bool> {
        Ok(is_on(&self.call(cx, inputs)?))
    }
}
