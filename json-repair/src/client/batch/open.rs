//! Makes a job out of a bulk line, or checks that the line is the job in the folder.

use std::fs::File;
use std::io::{BufRead, BufReader};

use futures_util::{Stream, StreamExt};
use serde::de::DeserializeOwned;

use super::folder::{
    DIGESTS, Folder, Kind, RECIPE, STATE, damaged, give_way, give_way_at, misuse, no_job,
    unreadable,
};
use super::job::Job;
use super::options::Options;
use super::progress::counted;
use super::recipe::{Recipe, digest};
use super::round::{RoundWriter, Row, Stage};
use super::state::{Part, State};
use crate::advice::Advice;
use crate::client::bulk::{Bulk, DEFAULT_CONCURRENCY};
use crate::client::texts::ToText;
use crate::model::ModelError;
use crate::session::{Error, Input};
use crate::shape::shaped::Shaped;

impl<T: Shaped + DeserializeOwned + Send, S: Stream<Item: ToText>, R> Bulk<T, S, R> {
    /// Hands the texts to the model's batch service, as a [`Job`] that lives in a folder.
    ///
    /// If the folder has the job already, this opens it again, so a program can simply be run once
    /// more. Nothing is sent until the job is told to [`advance`](Job::advance) or to
    /// [`wait`](Job::wait). `folder` is a path, or [`Options`].
    ///
    /// # Errors
    /// The model has no batch service, or the line has an option that a batch cannot honour. The
    /// folder is in use, or has anything but a job with the same texts, type, model and settings.
    pub async fn batch(self, folder: impl Into<Options>) -> Result<Job<T, R>, Error> {
        let options = folder.into();
        self.check_options()?;
        let model = &self.call.client.shared.model;
        let service = model.batch_service().ok_or_else(|| {
            misuse(format!(
                "{} has no batch service; OpenAI, Azure, Groq, Anthropic and Gemini have one, and \
                 vLLM takes batch files{}",
                model.name(),
                Advice::PassBatchService
            ))
        })?;
        let machine = self.call.clone().start(Input::default()).job.machine;
        machine.support()?;
        let recipe = Recipe::new(&self.call.client, &machine);
        let Some(texts) = self.texts.filter(|_| self.read == 0) else {
            return Err(misuse("a bulk job that has started cannot become a batch").into());
        };

        let mut job = Job {
            call: self.call,
            reporting: self.reporting,
            service,
            folder: Folder::open(&options.folder, options.is_reopening)?,
            state: State::default(),
            options,
        };
        match (Recipe::load(&job.folder)?, State::load(&job.folder)?) {
            (Some(stored), Some(state)) => {
                job.state = state;
                if let Some(difference) = stored.difference(&recipe) {
                    return Err(job.another_job(&difference).into());
                }
                if !job.options.is_reopening {
                    job.compare_texts(texts).await?;
                }
                if let Some(lessons) = &job.state.lessons {
                    job.service.recall(lessons);
                }
            }
            _ => job.create(&recipe, texts).await?,
        }
        Ok(job)
    }

    fn check_options(&self) -> Result<(), ModelError> {
        if let Some(misuse) = &self.call.misuse {
            return Err(misuse.clone());
        }
        let client = &self.call.client;
        client.check_money([])?;
        let refuse = |is_set: bool, option: &str, advice: &str| {
            if is_set {
                return Err(misuse(format!("a batch cannot honour {option}: {advice}")));
            }
            Ok(())
        };
        let by_service = "the service sets the pace";
        let per_text = "`token_budget` and `max_output_tokens` bound what each text uses";
        let second_job = "run the failed or doubtful texts as a second job";
        let limits = &self.limits;
        let is_concurrent = self.concurrency != DEFAULT_CONCURRENCY;
        refuse(is_concurrent, "`concurrency`", by_service)?;
        refuse(limits.pace.is_some(), "`requests_per_minute`", by_service)?;
        refuse(client.patience.deadline.is_some(), "`deadline`", by_service)?;
        refuse(limits.budget.is_some(), "`total_tokens`", per_text)?;
        refuse(limits.cost_budget.is_some(), "`total_cost`", per_text)?;
        refuse(client.purse.dollars.is_some(), "`cost_budget`", per_text)?;
        refuse(self.call.second_look.is_some(), "`second_look`", second_job)?;
        refuse(
            client.has_fallback(),
            Advice::DropFallback.as_str(),
            second_job,
        )?;
        let escalates = client.escalate_below.is_some();
        refuse(escalates, "`escalate_below`", second_job)?;
        #[cfg(feature = "chunks")]
        refuse(
            self.plan.is_some(),
            "`in_chunks`",
            "what is asked about a long document depends on the replies so far",
        )?;
        #[cfg(feature = "cache")]
        refuse(
            client.cache.is_some(),
            "`cache` or `replay`",
            "its own folder keeps the replies",
        )?;
        Ok(())
    }
}

impl<T: Shaped + DeserializeOwned + Send, R> Job<T, R> {
    /// Splits the texts into parts that each fill a batch, and writes their first rounds.
    async fn create(
        &mut self,
        recipe: &Recipe,
        mut texts: impl Stream<Item: ToText> + Unpin,
    ) -> Result<(), ModelError> {
        self.clear_unfinished()?;
        let folder = &self.folder;
        folder.write(RECIPE, recipe)?;
        let mut digests = folder.create(DIGESTS)?;
        let start_part = |number, first| {
            let part = Part::new(number, 1, first);
            RoundWriter::new(part, &*self.service, self.limits(), folder)
        };
        let mut parts = Vec::new();
        let mut round = start_part(1, 0)?;
        for index in 0.. {
            let Some(text) = texts.next().await.map(|text| text.to_text()) else {
                break;
            };
            digests.write_line(digest(&text).as_bytes())?;
            let mut session = self.call.clone().start(Input::of(text)).job.machine;
            let mut stage = round.ask(index, &mut session)?;
            if matches!(stage, Stage::Held) {
                parts.push(round.finish()?);
                round = start_part(parts.len() + 1, index)?;
                stage = round.ask(index, &mut session)?;
            }
            self.count_outcome(&stage, &mut session);
            round.add_session(Row {
                index,
                stage,
                retries: 0,
                session,
            })?;
            give_way_at(index).await;
        }
        if !round.is_empty() {
            parts.push(round.finish()?);
        }
        digests.commit()?;
        give_way().await;
        self.commit(State {
            parts,
            ..State::default()
        })
    }

    /// A job with no state was killed before it could send anything, so it starts again.
    fn clear_unfinished(&self) -> Result<(), ModelError> {
        let files = self.folder.round_files()?;
        let has_begun = |round, kind| round > 1 || kind == Kind::Receipt;
        if files.iter().any(|(_, it)| has_begun(it.round, it.kind)) {
            return Err(damaged(&self.folder.path(STATE), "it is missing"));
        }
        if self.options.is_reopening {
            return Err(no_job(self.folder.root()));
        }
        files
            .iter()
            .try_for_each(|(name, _)| self.folder.remove(name))
    }

    async fn compare_texts(
        &self,
        mut texts: impl Stream<Item: ToText> + Unpin,
    ) -> Result<(), ModelError> {
        let path = self.folder.path(DIGESTS);
        let file = File::open(&path).map_err(|error| unreadable(&path, error))?;
        let mut digests = BufReader::new(file).lines();
        let stored = self.state.texts();
        let mut given = 0;
        while let Some(text) = texts.next().await.map(|text| text.to_text()) {
            if given == stored {
                let stored = counted(stored, "text", "texts");
                return Err(self.another_job(&format!("for {stored}, and now there are more")));
            }
            let Some(Ok(known)) = digests.next() else {
                return Err(damaged(&path, format!("it has no line for text {given}")));
            };
            if known != digest(&text) {
                let difference = format!("for other texts: the one at index {given} differs");
                return Err(self.another_job(&difference));
            }
            give_way_at(given).await;
            given += 1;
        }
        if given < stored {
            let stored = counted(stored, "text", "texts");
            return Err(self.another_job(&format!("for {stored}, not for {given}")));
        }
        Ok(())
    }

    fn another_job(&self, difference: &str) -> ModelError {
        misuse(format!(
            "the batch job in {} was made {difference}; go back to that, or use another folder",
            self.folder.root().display()
        ))
    }
}
