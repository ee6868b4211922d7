//! The memory that Linux's control groups leave to this process. Every group above the process counts, with all
//! that others hold in it. sysinfo would count the page cache as taken, and does not know `memory.high`.

use std::fs;
use std::path::{Path, PathBuf};

/// How a version of cgroups names things.
struct Version {
    /// Memory above `memory.high` is not refused, but the process all but stops.
    limits: &'static [&'static str],
    usage: &'static str,
    /// What the kernel can drop: files in the page cache, but not those of a tmpfs.
    caches: &'static [&'static str],
}

const V1: Version = Version {
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    caches: &["total_active_file", "total_inactive_file"],
};

const V2: Version = Version {
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    caches: &["active_file", "inactive_file", "slab_reclaimable"],
};

/// The least that the process's group or any above it has left. `root` is `/`, except in tests.
pub(super) fn bytes_left(root: &Path) -> Option<u64> {
    let read = |name: &str| fs::read(root.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).ok();
    let groups = read("proc/self/cgroup")?;
    let mounts = read("proc/self/mountinfo")?;
    let left = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let is_v1 = controllers.split(',').any(|controller| controller == "memory");
        if !is_v1 && !controllers.is_empty() {
            return None;
        }
        let (mount, below) = mounts.lines().find_map(|mount| place_in(mount, is_v1, Path::new(group)))?;
        let mount = root.join(mount);
        let version = if is_v1 { V1 } else { V2 };
        below.ancestors().filter_map(|level| left_in(&mount.join(level), &version)).min()
    });
    left.min()
}

/// If this line of `mountinfo` shows `group`: where it is mounted, and the path from there.
fn place_in<'a>(line: &str, is_v1: bool, group: &'a Path) -> Option<(PathBuf, &'a Path)> {
    let (places, kind) = line.split_once(" - ")?;
    let fits = match is_v1 {
        true => kind.starts_with("cgroup ") && kind.split([' ', ',']).any(|option| option == "memory"),
        false => kind.starts_with("cgroup2 "),
    };
    let mut places = places.split(' ').skip(3).map(|path| path.replace("\\040", " ").replace("\\134", "\\"));
    let top = places.next()?;
    let mount = places.next()?;
    fits.then_some((mount.trim_start_matches('/').into(), group.strip_prefix(top).ok()?))
}

fn left_in(group: &Path, version: &Version) -> Option<u64> {
    let number = |name: &str| fs::read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
    let limit = version.limits.iter().filter_map(|name| number(name)).min();
    // Version 1 spells "none" as a huge number. The statistics of a large group take long to read.
    let limit = limit.filter(|&limit| limit < 1 << 62)?;
    let stat = fs::read_to_string(group.join("memory.stat")).unwrap_or_default();
    let caches = stat.lines().filter_map(|line| line.split_once(' ')).filter(|(key, _)| version.caches.contains(key));
    let cached: u64 = caches.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum();
    Some(limit.saturating_sub(number(version.usage).unwrap_or(0).saturating_sub(cached)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(group: &str, mount: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let own = [("proc/self/cgroup", group), ("proc/self/mountinfo", mount)];
        for (name, text) in own.iter().chain(files) {
            fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            fs::write(root.path().join(name), format!("{text}\n")).unwrap();
        }
        bytes_left(root.path())
    }

    #[test]
    fn slurms_layouts() {
        let mounts = "21 1 0:5 / /proc rw - proc proc rw\n30 21 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw";
        let job = [("cg/job/memory.max", "1000"), ("cg/job/memory.high", "max"), ("cg/job/memory.current", "100")];
        let task = [("cg/job/task/memory.max", "max"), ("cg/job/task/memory.current", "10")];
        let with = |more: &[(&str, &str)]| left("0::/job/task", mounts, &[&job[..], more].concat());
        // Only the parent has the memory controller.
        assert_eq!(with(&[]), Some(900));
        // A sibling holds memory.
        assert_eq!(with(&[task[0], task[1], ("cg/job/memory.current", "700")]), Some(300));
        // A tmpfs holds 400 of the 500 that are files.
        let stat = "anon 200\nfile 500\nshmem 400\ninactive_file 70\nactive_file 30";
        assert_eq!(with(&[("cg/job/memory.current", "700"), ("cg/job/memory.stat", stat)]), Some(400));
        assert_eq!(with(&[task[0], task[1], ("cg/job/task/memory.high", "250")]), Some(240));
        assert_eq!(with(&[("cg/job/memory.high", "50")]), Some(0));
        assert_eq!(left("0::/job/task", mounts, &task), None);
    }

    #[test]
    fn version_1_in_a_container() {
        let mounts =
            "3 2 0:7 /box /cg/cpu rw - cgroup cgroup rw,cpu\n4 2 0:8 /box /cg/memory rw - cgroup cgroup rw,memory";
        let files = [
            ("cg/memory/memory.limit_in_bytes", "1000"),
            ("cg/memory/memory.usage_in_bytes", "600"),
            ("cg/memory/memory.stat", "inactive_file 5\ntotal_inactive_file 200"),
        ];
        assert_eq!(left("5:cpu:/box\n4:memory:/box\n0::/", mounts, &files), Some(600));
    }
}
