//! `json-repair extract`.

use std::path::Path;

use same_file::Handle;

use crate::args::Extract;
use crate::batch;
use crate::input::{Input, Inputs, Layout, Source, folder, hints, plain_file};
use crate::job::{Job, Sink, block_on, describe};
use crate::output::{Digest, Form, OutFile, Printer, Task};
use crate::record::Record;
use crate::review::Page;
use crate::schema_file::SchemaFile;
use crate::stop::{Ending, Stop, count, say};
use crate::summary::{Spending, Summary};

/// Everywhere that a result goes.
struct Results {
    form: Form,
    /// Takes the place of the printer.
    out: Option<OutFile>,
    printer: Printer,
    page: Option<Page>,
    summary: Summary,
    layout: Layout,
    /// One warning about how the input is read is enough.
    has_hinted: bool,
}

pub fn run(args: &Extract) -> Result<Ending, Stop> {
    let schema = SchemaFile::load(&args.schema)?;
    let mut inputs = inputs(args)?;
    let task = Task {
        schema: Digest::of(&[&schema.compact_text()]),
        instructions: args
            .call
            .instructions
            .as_deref()
            .map(|text| Digest::of(&[text])),
    };
    let job = Job::new(schema.schema, &args.call)?;
    let mut results = Results::open(args, &task, &mut inputs)?;

    let (scope, spending, to_retry) = match &args.batch.folder {
        Some(folder) => {
            inputs.keep_for_rereading()?;
            let progress = block_on(batch::run(&job, folder, &args.batch, &inputs, &mut results))?;
            if !progress.is_done() {
                return Ok(Ending::SomeMissing);
            }
            let spending = Spending {
                calls: progress.replies,
                cache_hits: 0,
                usage: progress.usage,
                cost: progress.cost,
            };
            ("The whole job", spending, Some("Add --retry-failed"))
        }
        None => {
            results.summary = Summary::with_progress(&inputs);
            block_on(job.run(&inputs, &mut results))?;
            let to_retry = args.out.as_ref().map(|_| "Run the same command again");
            ("This run", Spending::of(&job), to_retry)
        }
    };

    results.out.map(OutFile::finish).transpose()?;
    results.page.map(Page::finish).transpose()?;
    let summary = results.summary;
    let ending = summary.close(scope, &spending);
    if let Some(to_retry) = to_retry.filter(|_| summary.passing > 0) {
        say(format_args!(
            "{to_retry} to try {} once more.",
            count(summary.passing, "failed text")
        ));
    }
    if args.jsonl && summary.is_all_unreadable() {
        say("--jsonl reads lines such as {\"text\": \"…\"}. Without it, each file is one text.");
    }
    Ok(ending)
}

fn inputs(args: &Extract) -> Result<Inputs, Stop> {
    check_folders(args)?;
    let layout = if args.jsonl {
        Layout::Lines
    } else {
        Layout::OneText
    };
    Ok(Inputs {
        sources: Source::all(&args.files)?,
        layout,
    })
}

/// Refuses to keep the job's own files in a folder of texts, where a run would take them for texts.
fn check_folders(args: &Extract) -> Result<(), Stop> {
    let written = [&args.out, &args.html, &args.call.cache, &args.batch.folder];
    let own: Vec<_> = written
        .into_iter()
        .flatten()
        .chain([&args.schema])
        .collect();
    for texts in args.files.iter().filter(|path| path.is_dir()) {
        if let Some(path) = own.iter().find(|path| folder::contains(texts, path)) {
            let cause = format!(
                "it is in the folder {}, all of which is input; keep it outside, or name the files",
                texts.display()
            );
            return Err(Stop::misuse_of(path, cause));
        }
    }
    Ok(())
}

impl Results {
    fn open(args: &Extract, task: &Task, inputs: &mut Inputs) -> Result<Self, Stop> {
        let hint = hints::for_names(inputs);
        hint.iter().for_each(say);
        check_targets(args, inputs)?;
        let form = match (args.report, args.as_read) {
            (false, _) => Form::Value,
            (true, false) => Form::Report,
            (true, true) => Form::ReportAsRead,
        };
        let page = args.html.as_deref().map(Page::begin).transpose()?;
        let open = |path| OutFile::open(path, form, task, describe(&args.call), inputs);
        let out = args.out.as_deref().map(open).transpose()?;
        // New files can be told apart only now that those of --out exist.
        check_targets(args, inputs)?;
        Ok(Self {
            form,
            out,
            printer: Printer::default(),
            page,
            summary: Summary::without_progress(),
            layout: inputs.layout,
            has_hinted: hint.is_some(),
        })
    }
}

impl Sink for Results {
    fn has(&self, input: &Input) -> bool {
        self.out.as_ref().is_some_and(|out| out.has(input))
    }

    /// The journal takes each result at once, so that a slow text puts no other at risk.
    fn needs_order(&self) -> bool {
        self.out.is_none()
    }

    fn take(&mut self, input: Input, mut record: Record) -> Result<(), Stop> {
        if !self.has_hinted
            && let Some(hint) = hints::for_input(&input, self.layout)
        {
            self.summary.aside(|| say(hint));
            self.has_hinted = true;
        }
        match &mut self.out {
            Some(out) => match out.reuse(&input)? {
                Some(kept) => {
                    record = kept;
                    self.summary.add_kept(&input, &record);
                }
                None => {
                    out.add(&input, &record)?;
                    self.summary.add(&input, &record);
                }
            },
            None => {
                let line = self.form.line(&record);
                self.summary
                    .aside(|| self.printer.print(input.position, line))?;
                self.summary.add(&input, &record);
            }
        }
        match &mut self.page {
            Some(page) => page.add(&input, &record),
            None => Ok(()),
        }
    }
}

/// Refuses to write to a file that is read, or to write two things to one file.
fn check_targets(args: &Extract, inputs: &Inputs) -> Result<(), Stop> {
    let schema = plain_file(&args.schema);
    let is_read = |file: &Handle| {
        schema.as_ref() == Some(file) || inputs.sources.iter().any(|source| source.is(file))
    };

    let mut written = Vec::new();
    let stdout = Handle::stdout().ok().filter(|_| args.out.is_none());
    if let Some(stdout) =
        stdout.filter(|stdout| stdout.as_file().metadata().is_ok_and(|file| file.is_file()))
    {
        if is_read(&stdout) {
            return Err(Stop::Misuse(
                "standard output goes to a file that is also an input".to_owned(),
            ));
        }
        written.push(stdout);
    }
    let targets = args.out.iter().flat_map(|out| OutFile::paths(out));
    for path in targets.chain(args.html.clone()) {
        if path == Path::new("-") || (path.exists() && !path.is_file()) {
            return Err(Stop::misuse_of(
                &path,
                "--out and --html need the name of a plain file",
            ));
        }
        let parent = path.parent().filter(|parent| *parent != Path::new(""));
        if let Some(parent) = parent.filter(|parent| !parent.is_dir()) {
            let cause = format!("there is no folder {}", parent.display());
            return Err(Stop::misuse_of(&path, cause));
        }
        let Some(file) = plain_file(&path) else {
            continue;
        };
        if is_read(&file) {
            return Err(Stop::misuse_of(
                &path,
                "it is an input, so it cannot be written to",
            ));
        }
        if written.contains(&file) {
            return Err(Stop::misuse_of(
                &path,
                "the results and the page need a file each",
            ));
        }
        written.push(file);
    }
    Ok(())
}
