//! A folder of texts.

use std::fs::create_dir_all;

use crate::server::text;
use crate::shell::{Shell, parse_lines, values};

const EXTRACT: &str = "extract --schema schema.json";

fn shell_with_texts() -> Shell {
    let shell = Shell::new();
    create_dir_all(shell.path("texts/b")).unwrap();
    create_dir_all(shell.path("texts/.git")).unwrap();
    shell.write("texts/c.txt", text(2));
    shell.write("texts/b/inner.txt", text(1));
    shell.write("texts/a.txt", text(0));
    shell.write("texts/.DS_Store", "\0");
    shell.write("texts/.git/HEAD", text(9));
    shell
}

#[test]
fn a_folder_is_its_files_by_name_without_the_hidden_ones() {
    let shell = shell_with_texts();
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", shell.path("texts/.#a.txt")).unwrap();
    let ran = shell.run(&format!("{EXTRACT} texts"));
    ran.exits(0).prints(&values(0..3));

    let report = shell.run(&format!("{EXTRACT} --report texts/")).stdout;
    assert_eq!(parse_lines(&report)[0]["id"], "texts/a.txt");
}

#[test]
fn a_job_over_a_folder_goes_on_with_only_its_new_files() {
    let shell = shell_with_texts();
    let line = format!("{EXTRACT} --out out.jsonl texts");
    shell.run(&line).exits(0);
    shell.server.take_requests();
    shell.write("texts/a2.txt", text(3));
    shell.run(&line).exits(0);
    assert_eq!(shell.server.take_numbers(), [3]);
    assert_eq!(shell.read("out.jsonl"), values([0, 3, 1, 2]));

    let ran = shell.run(&format!("{EXTRACT} --out out.jsonl ./texts"));
    ran.exits(2).says("its path is written in another way");
}

#[test]
fn the_files_of_the_job_itself_are_never_taken_for_texts() {
    let shell = shell_with_texts();
    let mistakes = [
        "--out texts/out.jsonl texts",
        "--html texts/b/../page.html ./texts/",
        "--cache texts/new/replies texts",
        ".",
    ];
    for options in mistakes {
        let ran = shell.run(&format!("{EXTRACT} {options}"));
        ran.exits(2).says("keep it outside");
    }
    assert!(shell.server.take_requests().is_empty());
    let ran = shell.run(&format!("{EXTRACT} --out texts/../texts.jsonl texts"));
    ran.exits(0);
}

#[test]
fn a_folder_that_would_lose_texts_is_refused() {
    let shell = shell_with_texts();
    create_dir_all(shell.path("empty")).unwrap();
    let ran = shell.run(&format!("{EXTRACT} texts empty"));
    ran.exits(2).says("empty: the folder has no files");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("nowhere", shell.path("texts/moved.txt")).unwrap();
        let ran = shell.run(&format!("{EXTRACT} texts"));
        ran.exits(2).says("moved.txt");
    }
    assert!(shell.server.take_requests().is_empty());
}
