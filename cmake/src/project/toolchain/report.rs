//! Programs that hold a text in their own file, so that it can be read without running them.

/// What comes before the text. A zero byte ends it.
pub const MARK: &str = "offconf-report:";

/// The statements of a Fortran program that holds such a text. They suit either source form, so no
/// line is continued: each part is a constant that extends the one before.
pub struct FortranReport {
    lines: String,
    parts: usize,
}

impl Default for FortranReport {
    fn default() -> FortranReport {
        let lines = format!("      character(*), parameter :: p0 = '{MARK}'\n");
        FortranReport { lines, parts: 0 }
    }
}

impl FortranReport {
    pub fn text(&mut self, text: &str) {
        self.add(&format!("'{text}'"));
    }

    /// The last `count` digits of a constant.
    pub fn digits(&mut self, constant: &str, count: u32) {
        let name = format!("n{}", self.parts);
        self.lines += &format!("      integer, parameter :: {name} = {constant}\n");
        for power in (0..count).rev() {
            self.add(&format!("achar(48+mod({name}/{},10))", 10_u32.pow(power)));
        }
    }

    /// Adds what `add` does only if the macro is defined.
    pub fn if_defined(&mut self, name: &str, add: impl FnOnce(&mut FortranReport)) {
        let before = self.parts;
        self.lines += &format!("#ifdef {name}\n");
        add(self);
        let last = self.parts;
        self.lines +=
            &format!("#else\n      character(*), parameter :: p{last}=p{before}\n#endif\n");
    }

    /// The whole program. `before` and `after` are its other declarations and statements.
    pub fn program(mut self, before: &str, after: &str) -> String {
        self.add("achar(0)");
        let FortranReport { lines, parts } = self;
        format!("      program report\n{before}{lines}      print *, p{parts}\n{after}      end\n")
    }

    fn add(&mut self, value: &str) {
        let (last, next) = (self.parts, self.parts + 1);
        self.lines += &format!("      character(*),parameter::p{next}=p{last}//{value}\n");
        self.parts = next;
    }
}
