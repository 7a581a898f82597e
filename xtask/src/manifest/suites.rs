//! Test suites and their variants.

use camino::{Utf8Path, Utf8PathBuf};

use super::Reader;
use super::shape::{Key, Shape};
use super::table::Table;

pub const SUITES: Shape = Shape::Named(&Shape::Table(&[
    Key::required("dir", Shape::Text, "The folder of tests."),
    Key::new("model", Shape::Choice(&["openmp", "native"]), "How its tests reach a device."),
]));
pub const VARIANTS: Shape = Shape::Table(&[]);

#[derive(Debug, Default)]
pub struct Tests {
    pub suites: Vec<Suite>,
}

#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub folder: Utf8PathBuf,
    pub model: Model,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Model {
    OpenMp,
    /// Host programs that drive the project's own plugins.
    Native,
}

impl Tests {
    pub fn of_folder(folder: &Utf8Path) -> Tests {
        let name = folder.file_name().unwrap_or("suite").to_owned();
        Tests { suites: vec![Suite { name, folder: folder.to_owned(), model: Model::OpenMp }] }
    }

    pub fn read(&mut self, root: &Table, _reader: &mut Reader) {
        for (name, table) in root.named("suites") {
            let Some(folder) = table.text("dir") else { continue };
            let native = table.text("model").is_some_and(|model| model.value == "native");
            let model = if native { Model::Native } else { Model::OpenMp };
            self.suites.push(Suite { name: name.value, folder: folder.path(), model });
        }
    }

    /// Whether some suite is compiled by the device compiler.
    pub fn need_clang(&self) -> bool {
        self.suites.iter().any(|suite| suite.model == Model::OpenMp)
    }
}
