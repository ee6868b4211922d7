//! `--kernel gpu`. With the feature, these fail on a machine that has no adapter.

use predicates::str::contains;

use crate::Folder;

#[test]
fn choosing_an_adapter_without_the_kernel_gets_a_note() {
    Folder::new().run("run tiles.txt --gpu 0").success().stdout("2208\n").stderr(contains("--gpu has no effect"));
}

#[cfg(not(feature = "gpu"))]
#[test]
fn a_build_without_the_feature_says_how_to_get_it() {
    for command in ["run tiles.txt", "batch tiles.txt", "estimate tiles.txt", "render tiles.txt -o a.png", "bench"] {
        Folder::new().run(&format!("{command} --kernel gpu")).code(1).stdout("").stderr(contains("`--features gpu`"));
        assert!(!Folder::new().output_with_status(0, &format!("{command} --help")).contains("gpu"));
    }
}

#[cfg(feature = "gpu")]
mod with_the_feature {
    use serde_json::Value;

    use super::*;

    /// Just large enough for the GPU.
    fn folder_with_soup() -> Folder {
        let folder = Folder::new();
        crate::support::soup(1100, 1100, 1, "B2/S12H").save(folder.path("soup.hexf"), &Default::default()).unwrap();
        folder
    }

    fn adapter() -> hexfloor::cluster::GpuWork {
        let mut options = hexfloor::Options::default();
        options.kernel = hexfloor::Kernel::Gpu;
        options.chosen_gpu().unwrap().unwrap()
    }

    fn last_json(bytes: &[u8]) -> Value {
        serde_json::from_str(String::from_utf8_lossy(bytes).lines().last().unwrap()).unwrap()
    }

    #[test]
    fn a_run_prints_and_saves_the_same_bytes_as_on_the_cpu() {
        let folder = folder_with_soup();
        let [on_cpu, on_gpu] = ["auto", "gpu"].map(|kernel| {
            let files = format!("--save {kernel}.rle --checkpoint {kernel}.hexf");
            let run = folder.run(&format!("run soup.hexf -d 0..300:7 --kernel {kernel} {files} --stats=json"));
            run.success().get_output().clone()
        });
        assert_eq!(on_cpu.stdout, on_gpu.stdout);
        assert!(folder.read("auto.rle") == folder.read("gpu.rle"));
        let [cpus, gpus] = ["auto.hexf", "gpu.hexf"].map(|name| crate::support::checkpoint_at(folder.path(name)));
        assert!(cpus == gpus);

        assert_eq!(last_json(&on_cpu.stderr).get("gpu"), None);
        let stats = last_json(&on_gpu.stderr);
        assert_eq!([&stats["kernel"], &stats["gpu"]], ["gpu", adapter().name.as_str()]);
        let number = |key: &str| stats[key].as_f64().unwrap();
        assert!((number("gpu_cell_updates") / number("cell_updates") - 1.0).abs() < 0.01, "{stats}");
        assert!(number("gpu_transfer_bytes") > 1100.0 * 1100.0 / 4.0 && number("gpu_transfer_seconds") > 0.0);
        assert_eq!(String::from_utf8_lossy(&on_gpu.stderr).contains("runs on the CPU"), adapter().is_software);
    }

    #[test]
    fn a_small_floor_stays_on_the_cpu() {
        let run = Folder::new().run("run tiles.txt -d 1000 --kernel gpu --stats=json").success().stdout("218903\n");
        assert_eq!(last_json(&run.get_output().stderr)["gpu_cell_updates"], 0);
    }

    #[test]
    fn a_batch_and_an_estimate_take_the_kernel() {
        let folder = folder_with_soup();
        let batch = |kernel: &str| folder.run(&format!("batch soup.hexf tiles.txt soup.hexf --kernel {kernel}"));
        batch("gpu").success().stdout(batch("auto").success().get_output().stdout.clone());
        folder.run("estimate soup.hexf --kernel gpu").success().stdout(contains("so this is measured (gpu"));
    }

    #[test]
    fn a_wrong_choice_lists_the_adapters() {
        Folder::new().run("run tiles.txt --kernel gpu --gpu no-such").code(1).stderr(contains(adapter().name.as_str()));
    }

    #[test]
    fn a_benchmark_names_the_adapter_and_gives_it_no_share_of_the_cpus_limit() {
        let folder = folder_with_soup();
        let bench = "bench soup.hexf -d 20 --kernel auto,gpu --threads 1 --repeats 1";
        let row = last_json(&folder.run(&format!("{bench} --format jsonl")).success().get_output().stdout);
        assert_eq!([&row["kernel"], &row["gpu"]], ["gpu", adapter().name.as_str()]);
        assert!(row["share_of_limit"].is_null());

        folder.run(bench).success().stdout(contains(adapter().name.as_str()));
    }
}
