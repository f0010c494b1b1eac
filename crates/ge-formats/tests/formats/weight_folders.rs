//! Models whose weights are in a folder beside them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use ge_formats::{FileFormat, WeightFiles, WriteOptions};
use ge_ir::Code;

use crate::round_trip::weighted;
use crate::{READ, load};

fn save(first: f32, path: &Path) {
    let options = WriteOptions { most_inline: 5000, ..WriteOptions::default() };
    ge_formats::save(&weighted(first), path, FileFormat::Air, &options).unwrap();
}

fn holds(path: &Path, first: f32) -> bool {
    load(path).unwrap() == weighted(first)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn large_weights_go_beside_the_model_and_move_with_it() {
    let root = tempfile::tempdir().unwrap();
    let (old, new) = (root.path().join("old"), root.path().join("new"));
    fs::create_dir(&old).unwrap();
    save(1.0, &old.join("m.air"));
    assert!(fs::metadata(old.join("m.air")).unwrap().len() < 2000);
    fs::rename(&old, &new).unwrap();
    let (model, weights) = (new.join("m.air"), new.join("m.air.weights"));
    let mapped = ge_formats::load(&model, &WeightFiles::beside(&model, true), &READ).unwrap();

    save(2.0, &model);
    assert!(mapped == weighted(1.0), "mapped weights outlive their files");
    assert!(holds(&model, 2.0));
    assert_eq!(files_in(&weights).len(), 2);

    fs::remove_dir_all(&weights).unwrap();
    let fault = load(&model).unwrap_err();
    assert!(fault.code == Code::Io && fault.message.contains("m.air.weights/weight-0"), "{fault}");
}

#[test]
fn a_renamed_copied_or_absent_model_keeps_its_weights() {
    let (root, away) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let [model, renamed, copied] = ["m.air", "renamed", "copied.bak"].map(|n| root.path().join(n));
    save(1.0, &model);
    fs::rename(&model, &renamed).unwrap();
    save(2.0, &model);
    fs::copy(&model, &copied).unwrap();
    save(3.0, &model);
    fs::copy(&model, away.path().join("m.air")).unwrap();
    fs::remove_file(&model).unwrap();
    save(4.0, &model);
    ge_formats::save(&weighted(5.0), &model, FileFormat::Air, &WriteOptions::default()).unwrap();
    assert!(holds(&renamed, 1.0) && holds(&copied, 2.0) && holds(&model, 5.0));
    fs::copy(away.path().join("m.air"), &model).unwrap();
    assert!(holds(&model, 3.0));
    assert_eq!(files_in(&root.path().join("m.air.weights")).len(), 6);
}

#[test]
fn weights_have_the_mode_of_their_model_and_leave_that_of_another() {
    let root = tempfile::tempdir().unwrap();
    let [model, public, weights] =
        ["m.air", "public", "m.air.weights"].map(|n| root.path().join(n));
    save(1.0, &model);
    let (usual, first) = (mode(&model), files_in(&weights));
    fs::copy(&model, &public).unwrap();
    fs::set_permissions(&model, Permissions::from_mode(0o600)).unwrap();
    save(1.0, &model);
    assert_eq!(files_in(&weights).len(), 4);
    for file in files_in(&weights) {
        assert_eq!(mode(&file), if first.contains(&file) { usual } else { 0o600 });
    }

    let private = root.path().join("private");
    fs::write(&private, "").unwrap();
    fs::set_permissions(&private, Permissions::from_mode(0o600)).unwrap();
    save(2.0, &private);
    assert_eq!(mode(&root.path().join("private.weights")), 0o700);
}

#[test]
fn a_save_through_a_link_opens_by_either_name() {
    let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (link, target) = (here.path().join("latest.air"), there.path().join("v1.air"));
    symlink(&target, &link).unwrap();
    for first in [1.0, 2.0] {
        save(first, &link);
        assert!(link.is_symlink() && holds(&link, first) && holds(&target, first));
    }
    assert_eq!(files_in(here.path()), [link]);
    assert_eq!(files_in(&there.path().join("v1.air.weights")).len(), 2);
}

#[test]
fn a_failed_save_takes_back_its_weights() {
    let root = tempfile::tempdir().unwrap();
    let taken = root.path().join("m.air");
    fs::create_dir(&taken).unwrap();
    let options = WriteOptions { most_inline: 5000, ..WriteOptions::default() };
    ge_formats::save(&weighted(1.0), &taken, FileFormat::Air, &options).unwrap_err();
    assert_eq!(files_in(root.path()), [taken]);
}
