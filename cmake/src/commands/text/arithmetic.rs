//! The expressions of `math(EXPR)`: C's operators on integers of 64 bits.

/// How deeply parentheses and signs may nest.
const DEEPEST: usize = 500;

type Outcome<T> = Result<T, &'static str>;

/// Adds CMake's warnings, of stray characters and of overflow, to `warnings`.
#[inline]
pub fn evaluate(text: &[u8], warnings: &mut String) -> Outcome<i64> {
    let mut reader = Reader { text, position: 0, token: Token::End, warnings };
    reader.advance()?;
    let result = reader.expression(1, 0)?;
    match reader.token {
        Token::End => Ok(result),
        Token::Sign(b')') => Err("a `)` closes nothing"),
        _ if text.contains(&b'.') => Err("it can compute only with integers"),
        _ => Err("an operator is missing"),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Number(i64),
    /// An operator or a parenthesis. `<` and `>` stand for the shifts.
    Sign(u8),
    End,
}

struct Reader<'a> {
    text: &'a [u8],
    position: usize,
    token: Token,
    warnings: &'a mut String,
}

/// How tightly a binary operator binds. Anything else has 0.
fn strength(sign: u8) -> u8 {
    match sign {
        b'|' => 1,
        b'^' => 2,
        b'&' => 3,
        b'<' | b'>' => 4,
        b'+' | b'-' => 5,
        b'*' | b'/' | b'%' => 6,
        _ => 0,
    }
}

impl Reader<'_> {
    fn expression(&mut self, least_strength: u8, depth: usize) -> Outcome<i64> {
        let mut left = self.operand(depth)?;
        while let Token::Sign(sign) = self.token
            && strength(sign) >= least_strength
        {
            self.advance()?;
            let right = self.expression(strength(sign) + 1, depth + 1)?;
            left = self.apply(left, sign, right)?;
        }
        Ok(left)
    }

    #[inline]
    fn operand(&mut self, depth: usize) -> Outcome<i64> {
        let token = self.token;
        self.advance()?;
        match token {
            Token::Number(number) => Ok(number),
            _ if depth > DEEPEST => Err("it is nested too deeply"),
            Token::Sign(b'+') => self.operand(depth + 1),
            Token::Sign(b'~') => Ok(!self.operand(depth + 1)?),
            Token::Sign(b'-') => {
                let number = self.operand(depth + 1)?;
                if number == i64::MIN {
                    self.warnings.push_str(&format!("signed integer cannot negate:\n  {number}\n"));
                }
                Ok(number.wrapping_neg())
            }
            Token::Sign(b'(') => {
                let inner = self.expression(1, depth + 1)?;
                if self.token != Token::Sign(b')') {
                    return Err("an operator or a `)` is missing");
                }
                self.advance()?;
                Ok(inner)
            }
            _ => Err("a number is missing; is a variable empty?"),
        }
    }

    #[inline]
    fn apply(&mut self, left: i64, sign: u8, right: i64) -> Outcome<i64> {
        let (result, has_overflowed) = match sign {
            b'+' => left.overflowing_add(right),
            b'-' => left.overflowing_sub(right),
            b'*' => left.overflowing_mul(right),
            b'/' | b'%' if right == 0 => return Err("it divides by zero"),
            b'/' => (left.checked_div(right).ok_or("the quotient needs more than 64 bits")?, false),
            b'%' => (left.checked_rem(right).ok_or("the quotient needs more than 64 bits")?, false),
            b'|' => (left | right, false),
            b'^' => (left ^ right, false),
            b'&' => (left & right, false),
            _ => (self.shift(left, sign, right), false),
        };
        if has_overflowed {
            self.warn("signed integer overflow", left, &char::from(sign).to_string(), right);
        }
        Ok(result)
    }

    fn shift(&mut self, left: i64, sign: u8, right: i64) -> i64 {
        let operator = if sign == b'<' { "<<" } else { ">>" };
        if sign == b'<' && left < 0 {
            self.warn("left shift of negative value", left, operator, right);
        }
        match right {
            ..0 => self.warn("shift exponent is negative", left, operator, right),
            64.. => self.warn("shift exponent is too large", left, operator, right),
            _ => {}
        }
        if sign == b'<' { left.wrapping_shl(right as u32) } else { left.wrapping_shr(right as u32) }
    }

    #[cold]
    fn warn(&mut self, problem: &str, left: i64, operator: &str, right: i64) {
        self.warnings.push_str(&format!("{problem} in:\n  {left} {operator} {right}\n"));
    }

    #[inline]
    fn advance(&mut self) -> Outcome<()> {
        self.token = loop {
            let Some(&byte) = self.text.get(self.position) else { break Token::End };
            if byte.is_ascii_digit() {
                break Token::Number(self.number().ok_or("a number needs more than 64 bits")?);
            }
            self.position += 1;
            match byte {
                b' ' | b'\t' | b'\n' => {}
                b'+' | b'-' | b'*' | b'/' | b'%' | b'|' | b'^' | b'&' | b'~' | b'(' | b')' => {
                    break Token::Sign(byte);
                }
                b'<' | b'>' if self.text.get(self.position) == Some(&byte) => {
                    self.position += 1;
                    break Token::Sign(byte);
                }
                _ => self.pass_over(byte),
            }
        };
        Ok(())
    }

    #[cold]
    fn pass_over(&mut self, byte: u8) {
        let (position, character) = (self.position, char::from(byte));
        let warning =
            format!("Unexpected character in expression at position {position}: {character}\n");
        self.warnings.push_str(&warning);
    }

    #[inline]
    fn number(&mut self) -> Option<i64> {
        let is_hexadecimal = matches!(
            self.text[self.position..],
            [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit()
        );
        let radix = if is_hexadecimal { 16 } else { 10 };
        self.position += if is_hexadecimal { 2 } else { 0 };
        let mut number = 0_i64;
        while let Some(digit) =
            self.text.get(self.position).and_then(|byte| char::from(*byte).to_digit(radix))
        {
            number = number.checked_mul(radix.into())?.checked_add(digit.into())?;
            self.position += 1;
        }
        Some(number)
    }
}
