//! Libraries and programs.

use std::ops::Index;

use camino::Utf8PathBuf;

use super::command::Command;
use super::compiles::Compiles;
use super::named::Named;
use super::platform::{OutsideLibrary, Rpath};

/// A target's position in its project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub usize);

#[derive(Debug)]
pub struct Target {
    /// The Ninja target that stands for it, if it has one.
    pub name: Option<Named>,
    /// A source with settings of its own is a group of its own.
    pub compiles: Vec<Compiles>,
    /// Objects that it holds and does not compile.
    pub given_objects: Vec<String>,
    /// Object and interface libraries have none.
    pub product: Option<Product>,
    /// Whether a plain build makes it.
    pub by_default: bool,
}

/// The archive, shared library or program that a target becomes.
#[derive(Debug)]
pub struct Product {
    pub file: Named,
    pub symlinks: Vec<Symlink>,
    pub method: Method,
    /// In the order of the command line. An item may come more than once.
    pub items: Vec<LinkItem>,
    /// Further files and Ninja targets whose change makes it again.
    pub depends: Vec<String>,
    /// Outputs and groups that must exist first.
    pub after: Vec<String>,
    pub device_link: Option<DeviceLink>,
    /// These run in the same step, before and after the file is made.
    pub pre_link: Vec<Command>,
    pub post_build: Vec<Command>,
    /// The files that those write.
    pub byproducts: Vec<String>,
    pub pool: Option<String>,
}

#[derive(Debug)]
pub struct Symlink {
    pub path: Named,
    /// What it points to.
    pub text: String,
}

#[derive(Debug)]
pub enum Method {
    Archive {
        archiver: String,
    },
    Link(Box<Link>),
    /// Commands of the project's own, which name the objects themselves.
    Rule(Vec<Command>),
}

#[derive(Debug)]
pub struct Link {
    /// The compiler and the flags that go before the items.
    pub command: Vec<String>,
    /// With one, the flags that make a shared library are added to the command.
    pub soname: Option<String>,
    pub rpath: Rpath,
    pub for_install: Option<Relink>,
    /// The programs of the machine that it runs.
    pub tools: Vec<String>,
}

/// A second copy with another rpath. Patching the first would leave traces of the build's in it.
#[derive(Debug)]
pub struct Relink {
    pub file: String,
    pub rpath: Rpath,
}

/// Joins the separable device code of a link's objects and archives into one more object.
#[derive(Debug)]
pub struct DeviceLink {
    /// The compiler and its flags, without inputs or output.
    pub command: Vec<String>,
    pub object: String,
    pub items: Vec<LinkItem>,
    pub tools: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum LinkItem {
    /// All the objects of a target.
    Objects(TargetId),
    /// One object file.
    Object(String),
    /// The archive or shared library of a target.
    Library(TargetId),
    /// One argument for the compiler that links.
    Word(String),
    /// A library that some word names. This adds no word itself.
    Outside(OutsideLibrary),
    /// A folder of libraries that the compiler adds itself, and that the loader must be told of.
    RunFolder(Utf8PathBuf),
}

impl Target {
    /// One that is made only when something needs its files.
    pub fn unnamed(compiles: Vec<Compiles>, product: Option<Product>) -> Target {
        Target { name: None, compiles, given_objects: Vec::new(), product, by_default: false }
    }

    pub fn objects(&self) -> impl Iterator<Item = String> {
        self.given_objects.iter().cloned().chain(self.compiles.iter().flat_map(Compiles::objects))
    }

    pub fn file(&self) -> Option<&str> {
        Some(&self.product.as_ref()?.file.name)
    }

    /// The folder of its file, if that is a shared library.
    pub fn shared_folder(&self) -> Option<&str> {
        let product = self.product.as_ref()?;
        product.link()?.soname.as_ref()?;
        Some(product.folder())
    }
}

impl Product {
    /// One with no items yet.
    pub fn new(file: Named, method: Method) -> Product {
        Product {
            file,
            symlinks: Vec::new(),
            method,
            items: Vec::new(),
            depends: Vec::new(),
            after: Vec::new(),
            device_link: None,
            pre_link: Vec::new(),
            post_build: Vec::new(),
            byproducts: Vec::new(),
            pool: None,
        }
    }

    pub fn link(&self) -> Option<&Link> {
        match &self.method {
            Method::Link(link) => Some(link),
            Method::Archive { .. } | Method::Rule(_) => None,
        }
    }

    pub fn folder(&self) -> &str {
        self.file.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }
}

impl LinkItem {
    pub fn library(&self) -> Option<TargetId> {
        if let LinkItem::Library(id) = self { Some(*id) } else { None }
    }

    pub fn run_folder(&self) -> Option<&Utf8PathBuf> {
        match self {
            LinkItem::Outside(library) => library.run_folder.as_ref(),
            LinkItem::RunFolder(folder) => Some(folder),
            _ => None,
        }
    }

    pub fn outside(&self) -> Option<&OutsideLibrary> {
        if let LinkItem::Outside(library) = self { Some(library) } else { None }
    }
}

impl Index<TargetId> for [Target] {
    type Output = Target;

    fn index(&self, id: TargetId) -> &Target {
        &self[id.0]
    }
}
