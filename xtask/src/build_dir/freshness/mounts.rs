//! Which files another node shares with the one that built, and which are its own.

use camino::{Utf8Path, Utf8PathBuf};

/// File systems that are the same on every node that mounts them.
const NETWORK_TYPES: [&str; 18] = [
    "9p",
    "afs",
    "beegfs",
    "ceph",
    "cifs",
    "dvs",
    "fuse.ceph-fuse",
    "fuse.daos",
    "fuse.glusterfs",
    "fuse.sshfs",
    "gpfs",
    "lustre",
    "nfs",
    "nfs4",
    "panfs",
    "smb3",
    "virtiofs",
    "wekafs",
];

pub struct Mounts {
    /// In the order of mounting, so a later one may cover an earlier one.
    mounts: Vec<Mount>,
}

struct Mount {
    point: Utf8PathBuf,
    is_shared: bool,
}

impl Mounts {
    /// This node's. Those that hold one of `shared` are shared, whatever their type.
    pub fn read(shared: &[&Utf8Path]) -> Mounts {
        let table = std::fs::read("/proc/self/mounts").unwrap_or_default();
        Mounts::parse(&String::from_utf8_lossy(&table), shared)
    }

    fn parse(table: &str, shared: &[&Utf8Path]) -> Mounts {
        let mut mounts = Mounts { mounts: Vec::new() };
        for line in table.lines() {
            let mut fields = line.split(' ').skip(1);
            if let (Some(point), Some(kind)) = (fields.next(), fields.next()) {
                // A node with no disk boots from an image on the network, which is still its own.
                let is_shared = NETWORK_TYPES.contains(&kind) && point != "/";
                mounts.mounts.push(Mount { point: point.replace(r"\040", " ").into(), is_shared });
            }
        }
        for folder in shared {
            if let Some(at) = mounts.position(folder) {
                mounts.mounts[at].is_shared = true;
            }
        }
        mounts
    }

    /// With no table to go by, everything counts as shared, so that no change is overlooked.
    pub fn is_shared(&self, path: &Utf8Path) -> bool {
        let real = path.ancestors().find_map(|above| above.canonicalize_utf8().ok());
        real.and_then(|real| self.position(&real)).is_none_or(|at| self.mounts[at].is_shared)
    }

    fn position(&self, real: &Utf8Path) -> Option<usize> {
        let above = self.mounts.iter().enumerate().filter(|(_, one)| real.starts_with(&one.point));
        above.max_by_key(|(_, one)| one.point.as_str().len()).map(|(at, _)| at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn network_mounts_and_those_of_the_trees_are_shared() {
        let table = "head:/image / nfs ro 0 0\nhead:/opt /opt nfs4 rw 0 0\n\
            /dev/sda1 /opt/local xfs rw 0 0\nnew /my\\040work newfs rw 0 0\n";
        let mounts = Mounts::parse(table, &["/my work/build".as_ref()]);
        let is_shared =
            |path: &str| mounts.mounts[mounts.position(path.as_ref()).unwrap()].is_shared;
        let paths = ["/usr/include/a.h", "/opt/a.h", "/opt/local/a.h", "/my work/other/a.h"];
        assert_eq!(paths.map(is_shared), [false, true, false, true]);
    }
}
