//! Records of the run nodes, the architectures and their PTX.

use offconf_probes::gpu::Arch;

use super::{Explanation, Shown};
use crate::decide::Decisions;
use crate::decide::archs::Standing;
use crate::decide::devices::{Device, LeftOut};
use crate::facts::Facts;

const CHOOSE_ARCHS: &str = "-Darch=LIST, -Darch=all, -Darch=native or --node FILE";
const CHOOSE_PTX: &str = "-Dptx=VERSION, -Ddriver=VERSION, -Dcuda-root=DIR or -Dclang=PROGRAM";

pub fn nodes(facts: &Facts) -> impl Iterator<Item = Explanation> {
    facts.nodes.nodes.iter().map(|run| {
        let node = &run.node;
        let gpus = node.gpus.values().filter(|answer| answer.archs().next().is_some());
        let mut parts: Vec<String> = gpus.map(|answer| answer.describe()).collect();
        if parts.is_empty() {
            parts.push("no GPU".to_owned());
        }
        parts.extend(node.glibc.iter().map(|glibc| format!("glibc {glibc}")));
        let answers =
            node.gpus.iter().map(|(platform, answer)| format!("{platform}: {}", answer.describe()));
        Explanation::new(format!("node {}", run.label()), node.target.cpu(), parts.join("; "))
            .also([run.label(), &node.name, "node", "nodes"])
            .evidence([format!("made on {}, read from {}", node.name, run.path)])
            .evidence(answers)
            .change("`offconf probe -o FILE` on that node; -Dnode= forgets the node files")
    })
}

pub fn archs(decisions: &Decisions, left_out: &[LeftOut]) -> Vec<Explanation> {
    let devices: Vec<&Device> = decisions.devices.values().collect();
    let mut all: Vec<_> = devices.iter().copied().map(built).collect();
    all.extend(left_out.iter().map(not_built));

    let refusals = || left_out.iter().map(|out| format!("{}: {}", out.arch, out.refusal.reason));
    let names: Vec<&str> = devices.iter().map(|device| device.arch.as_str()).collect();
    let value = if names.is_empty() { "none".to_owned() } else { names.join(" ") };
    let rule =
        "the `arch` option, else the node files, else a default list less what cannot be built";
    let list = Explanation::new("arch", value, rule)
        .also(["architectures", "devices"])
        .evidence(devices.iter().map(|device| format!("{}: from {}", device.arch, device.origin)))
        .change(CHOOSE_ARCHS);
    all.push(Explanation { rejected: refusals().collect(), ..list.shown(Shown::No) });
    if devices.iter().all(|device| device.ptx.is_none()) {
        let ptx = Explanation::new("ptx", "none", "no NVIDIA architecture is built");
        all.push(ptx.change(CHOOSE_ARCHS).shown(Shown::No));
    }
    all
}

fn built(device: &Device) -> Explanation {
    let Device { arch, wavefront, lane_mask_bits, syncwarp_mask_bits, .. } = device;
    let value = device.ptx.map_or(format!("wave{wavefront}"), |ptx| format!("PTX {ptx}"));
    let unified = if device.unified_shared_memory { "with" } else { "no" };
    let record = Explanation::new(arch.as_str(), value, &device.reason)
        .also(processor(arch))
        .evidence([format!("from {}", device.origin)])
        .evidence(device.evidence.clone())
        .evidence([format!(
            "wavefront {wavefront}, {lane_mask_bits}-bit lane mask, {syncwarp_mask_bits}-bit \
             __kmpc_syncwarp mask, {unified} unified shared memory"
        )])
        .shown(Shown::Joined);
    match device.ptx {
        Some(_) => record.also(["ptx"]).change(CHOOSE_PTX),
        None => record.change(CHOOSE_ARCHS),
    }
}

fn not_built(LeftOut { arch, standing, refusal }: &LeftOut) -> Explanation {
    let shown = if *standing == Standing::OneOfAll { Shown::No } else { Shown::Joined };
    let record = Explanation::new(arch.as_str(), "left out", &refusal.reason);
    Explanation { change: refusal.remedies.clone(), ..record.also(processor(arch)).shown(shown) }
}

fn processor(arch: &Arch) -> Option<&str> {
    Some(arch.processor()).filter(|name| *name != arch.as_str())
}
