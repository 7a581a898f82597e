//! The flags of CUDA and HIP compilers.

use crate::numbers::compare_versions;
use crate::project::generate::Generator;
use crate::project::generate::shell::Word;
use crate::project::model::TargetId;
use crate::{Error, Result, Value, bail, list, value};

impl Generator<'_> {
    /// `<CUDA_COMPILE_MODE>`.
    pub(super) fn cuda_mode(&self, id: TargetId) -> Vec<Word> {
        let (property, place) = ("CUDA_SEPARABLE_COMPILATION", self.model[id].place);
        let mut words = Vec::new();
        if self.model[id].properties.is_on(property) {
            let flag = if self.is_nvcc(id, "CUDA") { "-rdc=true" } else { "-fgpu-rdc" };
            words.push(Word::new(flag, self.place_of(id, property)));
        }
        words.push(Word::new("-c", place));
        words
    }

    pub(in crate::project::generate) fn is_nvcc(&self, id: TargetId, language: &str) -> bool {
        self.variable(self.model[id].directory, format!("CMAKE_{language}_COMPILER_ID")) == "NVIDIA"
    }

    /// `keeps_code_open` asks nvcc for code that the device link optimizes.
    pub(super) fn architecture_flags(
        &self,
        id: TargetId,
        language: &str,
        keeps_code_open: bool,
    ) -> Result<Vec<Word>> {
        if !matches!(language, "CUDA" | "HIP") {
            return Ok(Vec::new());
        }
        let (target, property) = (&self.model[id], format!("{language}_ARCHITECTURES"));
        let place = self.place_of(id, &property);
        let listed = target.properties.get(&property).unwrap_or_default();
        if listed.is_empty() && (target.is_new(104) || language == "HIP") {
            let error = Error::new(format!("`{}` has no {property}", target.name));
            return Err(error.help(format!("give -DCMAKE_{property}=…, or OFF for no flags")));
        }
        let is_nvcc = self.is_nvcc(id, language);
        let mut flags = match &listed[..] {
            _ if value::is_off(&listed) => Vec::new(),
            _ if language == "HIP" && !is_nvcc => {
                list::values(&listed).map(|name| format!("--offload-arch={name}")).collect()
            }
            _ => self
                .cuda_architectures(id, language, listed, keeps_code_open)
                .map_err(|it| self.at(it, place))?,
        };
        let toolkit = self.variable(target.directory, "CMAKE_CUDA_COMPILER_LIBRARY_ROOT");
        if language == "CUDA" && !is_nvcc && !toolkit.is_empty() {
            flags.push(format!("--cuda-path={toolkit}"));
        }
        Ok(flags.into_iter().map(|flag| Word::new(flag, place)).collect())
    }

    fn cuda_architectures(
        &self,
        id: TargetId,
        language: &str,
        mut listed: Value,
        keeps_code_open: bool,
    ) -> Result<Vec<String>> {
        let variable = |name: &str| {
            self.variable(self.model[id].directory, format!("CMAKE_{language}_{name}"))
        };
        let is_nvcc = self.is_nvcc(id, language);
        if matches!(&listed[..], b"all" | b"all-major" | b"native") {
            let since: &[u8] = if listed == "native" { b"11.6" } else { b"11.5" };
            // The GPUs that the user named need not be those of this machine.
            let is_given = listed == "native"
                && self.is_on(self.model[id].directory, "_CMAKE_CUDA_NATIVE_IS_GIVEN");
            if is_nvcc
                && !is_given
                && compare_versions(&variable("COMPILER_VERSION"), since).is_ge()
            {
                return Ok(vec![format!("-arch={listed}")]);
            }
            let known = variable(&format!(
                "ARCHITECTURES_{}",
                listed.text().to_uppercase().replace('-', "_")
            ));
            if !known.first().is_some_and(u8::is_ascii_digit) {
                bail!("no GPU architectures are known for `{listed}`");
            }
            listed = known;
        }
        let mut flags = Vec::new();
        for item in list::values(&listed) {
            let item = item.text();
            let (name, is_virtual, is_real) = match item.split_once('-') {
                None => (&*item, true, true),
                Some((name, "real")) => (name, false, true),
                Some((name, "virtual")) => (name, true, false),
                Some(_) => bail!("the architecture `{item}` ends in neither -real nor -virtual"),
            };
            if !is_nvcc {
                flags.push(format!("--cuda-gpu-arch=sm_{name}"));
                flags.extend((!is_virtual).then(|| format!("--no-cuda-include-ptx=sm_{name}")));
                continue;
            }
            let mut codes = Vec::from_iter(is_virtual.then(|| format!("compute_{name}")));
            if keeps_code_open {
                codes.push(format!("lto_{name}"));
            } else if is_real {
                codes.push(format!("sm_{name}"));
            }
            flags.push(format!("--generate-code=arch=compute_{name},code=[{}]", codes.join(",")));
        }
        Ok(flags)
    }
}
