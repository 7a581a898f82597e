//! `string(RANDOM)`. A seed gives the string that it gives in CMake with the GNU C library.

use crate::commands::text::integer::lenient_integer;
use crate::value::check_size;
use crate::{Arg, Interpreter, Result, Value, bail};

const ALPHABET: &[u8] = b"qwertyuiopasdfghjklzxcvbnmQWERTYUIOPASDFGHJKLZXCVBNM0123456789";

pub fn string(cx: &mut Interpreter, options: &[Arg]) -> Result<Value> {
    with_generator(cx.state(), options)
}

pub fn with_generator(generator: &mut Generator, mut options: &[Arg]) -> Result<Value> {
    let (mut length, mut alphabet) = (5, ALPHABET);
    // CMake passes over the words that it does not know.
    while let [keyword, value, ..] = options {
        options = &options[1..];
        match &keyword[..] {
            b"LENGTH" => length = lenient_integer(value),
            b"ALPHABET" => alphabet = if value.is_empty() { ALPHABET } else { value },
            // As in CMake, only the first seed of a run counts.
            b"RANDOM_SEED" if generator.is_seeded => {}
            b"RANDOM_SEED" => {
                *generator = Generator { is_seeded: true, ..Generator::new(lenient_integer(value)) }
            }
            _ => continue,
        }
        options = &options[1..];
    }
    if length < 1 {
        bail!("the LENGTH of a random string must be at least 1");
    }
    check_size(length as usize)?;
    let mut pick = || alphabet[((generator.next() * alphabet.len() as u64) >> 31) as usize];
    Ok((0..length).map(|_| pick()).collect::<Vec<u8>>().into())
}

/// The lagged Fibonacci generator behind `rand`: each number is the sum of the 3rd and the 31st
/// before it.
pub struct Generator {
    recent: [u32; 31],
    oldest: usize,
    is_seeded: bool,
}

impl Generator {
    fn new(seed: i32) -> Self {
        let mut recent = [if seed == 0 { 1 } else { seed as u32 }; 31];
        for index in 1..recent.len() {
            let product = 16807 * i64::from(recent[index - 1] as i32);
            recent[index] = product.rem_euclid(i32::MAX.into()) as u32;
        }
        let mut generator = Self { recent, oldest: 3, is_seeded: false };
        for _ in 0..310 {
            generator.next();
        }
        generator
    }

    /// A number of 31 bits.
    fn next(&mut self) -> u64 {
        let sum = self.recent[self.oldest].wrapping_add(self.recent[(self.oldest + 28) % 31]);
        self.recent[self.oldest] = sum;
        self.oldest = (self.oldest + 1) % 31;
        u64::from(sum >> 1)
    }
}

impl Default for Generator {
    fn default() -> Self {
        Self::new(fastrand::i32(..))
    }
}
