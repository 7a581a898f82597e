//! The flags of CUDA and HIP compilers.

use crate::numbers::compare_versions;
use crate::project::generate::compile::Step;
use crate::project::generate::shell::Word;
use crate::project::generate::{Generator, LinkItem, Usage};
use crate::project::model::TargetId;
use crate::{Error, Result, Value, bail, list, value};

/// An item of `CUDA_ARCHITECTURES`.
pub struct Architecture {
    /// Such as `90a`.
    pub name: String,
    /// Whether its PTX is kept, and whether its cubin is.
    is_virtual: bool,
    is_real: bool,
}

impl Generator<'_> {
    /// `<CUDA_COMPILE_MODE>`.
    pub(super) fn cuda_mode(&self, id: TargetId) -> Vec<Word> {
        let (target, property) = (&self.model[id], "CUDA_SEPARABLE_COMPILATION");
        let mut words = Vec::new();
        if target.properties.is_on(property) {
            let flags = self.variable_flags(target.directory, "_CMAKE_CUDA_RDC_FLAG");
            let place = self.place_of(id, property);
            words.extend(flags.into_iter().map(|flag| Word { place, ..flag }));
        }
        if target.properties.is_on("CUDA_PTX_COMPILATION") && !self.is_nvcc(id, "CUDA") {
            words.push(Word::new("--cuda-device-only", self.place_of(id, "CUDA_PTX_COMPILATION")));
        }
        words.push(Word::new("-c", target.place));
        words
    }

    /// This compiler's flag for what nvcc makes under `flag`, such as `-ptx`.
    pub(super) fn cuda_stage_flag(&self, id: TargetId, flag: &'static str) -> Result<&'static str> {
        match flag {
            _ if self.is_nvcc(id, "CUDA") => Ok(flag),
            "-ptx" => Ok("-S"),
            _ => bail!("`{}` asks for nvcc's {flag}, which clang lacks", self.model[id].name),
        }
    }

    pub(in crate::project::generate) fn is_nvcc(&self, id: TargetId, language: &str) -> bool {
        self.variable(self.model[id].directory, format!("CMAKE_{language}_COMPILER_ID")) == "NVIDIA"
    }

    /// The library that HIP code uses unasked, if `language` is HIP.
    pub(in crate::project::generate) fn runtime_of(
        &self,
        id: TargetId,
        language: &[u8],
    ) -> Option<LinkItem> {
        let target = &self.model[id];
        if language != b"HIP" {
            return None;
        }
        let name = self.variable(target.directory, "CMAKE_HIP_RUNTIME_LIBRARIES_SHARED");
        let runtime = self.model.find(target.directory, &name)?;
        Some(LinkItem { target: Some(runtime), ..LinkItem::plain(name, target.place) })
    }

    /// That library, and all that it hands on.
    pub(in crate::project::generate) fn runtime_targets(
        &self,
        id: TargetId,
        language: &[u8],
        usage: Usage,
    ) -> Result<Vec<TargetId>> {
        match self.runtime_of(id, language).and_then(|item| item.target) {
            Some(runtime) => self.follow_interfaces(vec![runtime], id, usage),
            None => Ok(Vec::new()),
        }
    }

    pub(super) fn architecture_flags(
        &self,
        id: TargetId,
        language: &str,
        step: Step,
    ) -> Result<Vec<Word>> {
        if !matches!(language, "CUDA" | "HIP") {
            return Ok(Vec::new());
        }
        let (target, property) = (&self.model[id], format!("{language}_ARCHITECTURES"));
        let place = self.place_of(id, &property);
        if target.properties.filled(&property).is_none()
            && (target.is_new(104) || language == "HIP")
        {
            let error = Error::new(format!("`{}` has no {property}", target.name));
            return Err(error.help(format!("give -DCMAKE_{property}=…, or OFF for no flags")));
        }
        let flags = match language {
            "HIP" => {
                let listed = self.architecture_list(id, language)?;
                list::values(&listed).map(|name| format!("--offload-arch={name}")).collect()
            }
            _ if self.is_nvcc(id, language) => self.nvcc_architectures(id, step)?,
            _ => self.clang_architectures(id, step)?,
        };
        Ok(flags.into_iter().map(|flag| Word::new(flag, place)).collect())
    }

    fn nvcc_architectures(&self, id: TargetId, step: Step) -> Result<Vec<String>> {
        let target = &self.model[id];
        let listed = target.properties.get("CUDA_ARCHITECTURES").unwrap_or_default();
        let version = self.variable(target.directory, "CMAKE_CUDA_COMPILER_VERSION");
        let is_understood = match &listed[..] {
            b"all" | b"all-major" => compare_versions(&version, b"11.5").is_ge(),
            b"native" if self.is_native_given(id, "CUDA") => false,
            b"native" => compare_versions(&version, b"11.6").is_ge(),
            _ => false,
        };
        if is_understood {
            return Ok(vec![format!("-arch={listed}")]);
        }
        let is_for_lto = step == Step::Compile && self.optimizes_whole_program(id, "CUDA")?;
        let mut flags = Vec::new();
        for Architecture { name, is_virtual, is_real } in self.listed_architectures(id, "CUDA")? {
            let mut codes = Vec::from_iter(is_virtual.then(|| format!("compute_{name}")));
            if is_for_lto {
                codes.push(format!("lto_{name}"));
            } else if is_real {
                codes.push(format!("sm_{name}"));
            }
            flags.push(format!("--generate-code=arch=compute_{name},code=[{}]", codes.join(",")));
        }
        Ok(flags)
    }

    fn clang_architectures(&self, id: TargetId, step: Step) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        if step == Step::Compile {
            for Architecture { name, is_virtual, .. } in self.listed_architectures(id, "CUDA")? {
                flags.push(format!("--cuda-gpu-arch=sm_{name}"));
                flags.extend((!is_virtual).then(|| format!("--no-cuda-include-ptx=sm_{name}")));
            }
        }
        let toolkit = self.variable(self.model[id].directory, "CMAKE_CUDA_COMPILER_LIBRARY_ROOT");
        flags.push(format!("--cuda-path={toolkit}"));
        Ok(flags)
    }

    pub(in crate::project::generate) fn listed_architectures(
        &self,
        id: TargetId,
        language: &str,
    ) -> Result<Vec<Architecture>> {
        let mut architectures = Vec::new();
        for item in list::values(&self.architecture_list(id, language)?) {
            let item = item.text();
            let (name, is_virtual, is_real) = match item.split_once('-') {
                None => (&*item, true, true),
                Some((name, "real")) => (name, false, true),
                Some((name, "virtual")) => (name, true, false),
                Some(_) => {
                    let fault =
                        format!("the architecture `{item}` ends in neither -real nor -virtual");
                    return Err(self.at(Error::new(fault), self.place_of(id, "CUDA_ARCHITECTURES")));
                }
            };
            architectures.push(Architecture { name: name.to_owned(), is_virtual, is_real });
        }
        Ok(architectures)
    }

    /// The target's list, with a word such as `all` spelt out. `OFF` is the empty list.
    fn architecture_list(&self, id: TargetId, language: &str) -> Result<Value> {
        let (target, property) = (&self.model[id], format!("{language}_ARCHITECTURES"));
        let listed = target.properties.get(&property).unwrap_or_default();
        let ending = match &listed[..] {
            _ if value::is_off(&listed) => return Ok(Value::EMPTY),
            b"native" if language == "CUDA" || self.is_native_given(id, language) => "NATIVE",
            b"all" if language == "CUDA" => "ALL",
            b"all-major" if language == "CUDA" => "ALL_MAJOR",
            _ => return Ok(listed),
        };
        let known = self.variable(target.directory, format!("CMAKE_{property}_{ending}"));
        if language == "CUDA" && !known.first().is_some_and(u8::is_ascii_digit) {
            let error = Error::new(format!("no GPU architectures are known for `{listed}`"))
                .help("name the GPUs with -Darch or --node");
            return Err(self.at(error, self.place_of(id, &property)));
        }
        Ok(known)
    }

    /// The GPUs that the user named need not be those of this machine.
    fn is_native_given(&self, id: TargetId, language: &str) -> bool {
        self.is_on(self.model[id].directory, format!("_CMAKE_{language}_NATIVE_IS_GIVEN"))
    }
}
