// One step, top to bottom in the order that it is done: read, predict, work, check, learn.

// biome-ignore-all lint/suspicious/noArrayIndexKey: options, hints and findings are known only by position

import { ArrowRight, Check, CircleCheck, CircleX, Columns2, FastForward, KeyRound, Lightbulb } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { stringify } from "yaml";
import type { Question, Step } from "../../labs/format.js";
import { Button, Notice, Spinner } from "../ui/controls.js";
import { CodeBlock, Inline, Markdown } from "./markdown.js";
import type { Play } from "./play.js";

interface StepProps {
  play: Play;
  step: Step;
}

interface ChoiceProps {
  kind: string;
  question: Question;
  chosen?: number;
  /** Shows the answer, and takes no other. */
  isSettled: boolean;
  onChoose: (option: number) => void;
}

function Choice({ kind, question, chosen, isSettled, onChoose }: ChoiceProps): VNode {
  const name = useId();
  return (
    <fieldset class="lab-choice" disabled={isSettled}>
      <legend>
        <span class="eyebrow">{kind}</span> <Inline text={question.ask} />
      </legend>
      {question.options.map((text, at) => {
        const [isChosen, isRight] = [chosen === at + 1, isSettled && question.answer === at + 1];
        return (
          <label key={at} class={isRight ? "right" : ""}>
            <input type="radio" name={name} checked={isChosen} onChange={() => onChoose(at + 1)} />
            <Inline text={text} />
            {isSettled && (isRight || isChosen) && (
              <small class="push">{isRight ? (isChosen ? "You were right" : "What happened") : "Your guess"}</small>
            )}
          </label>
        );
      })}
    </fieldset>
  );
}

function Help({ play, step }: StepProps): VNode {
  const { hints = 0, sawSolution } = play.notesOn(step);
  const { sql, shell, ...settings } = step.solution;
  const { question } = step;
  return (
    <>
      {step.hints.slice(0, hints).map((hint, at) => (
        <p key={at} class="lab-hint">
          <span class="eyebrow">Hint {at + 1}</span> <Inline text={hint} />
        </p>
      ))}
      {sawSolution && (
        <section class="lab-hint stack" aria-label="Solution">
          <span class="eyebrow">Solution</span>
          {[shell, sql, Object.keys(settings).length > 0 && stringify(settings)].map(
            (text) => text && <CodeBlock key={text} text={text} />,
          )}
          {question && <Inline text={`The answer to the question: ${question.options[question.answer - 1]}`} />}
          {sql && (
            <button type="button" class="link" onClick={() => play.write(step, sql)}>
              Put it in the editor
            </button>
          )}
        </section>
      )}
    </>
  );
}

function Lesson({ play, step }: StepProps): VNode {
  const { predict, off } = step;
  const isRight = play.notesOn(step).prediction === predict.answer;
  const canCompare = step.start.sql && step.rows && !step.runaway && (off.length || Object.keys(step.saves).length);
  return (
    <section class="lab-lesson stack" aria-label="Lesson">
      <h3 class="row">
        <CircleCheck /> Step passed
      </h3>
      <p>
        <b>{isRight ? "As you predicted:" : "Your prediction missed. The answer:"}</b>{" "}
        <Inline text={predict.options[predict.answer - 1] ?? ""} />
      </p>
      <Markdown tokens={step.lesson} />
      {!!canCompare && (
        <div class="row wrap">
          <Button icon={Columns2} onClick={() => play.compare(step, off)}>
            {off.length ? "Compare, rule off" : "Compare with the starting query"}
          </Button>
          {off.length > 0 && (
            <Button icon={Columns2} onClick={() => play.compare(step, [])}>
              Compare, rule on
            </Button>
          )}
        </div>
      )}
    </section>
  );
}

export function StepView({ play, step }: StepProps): VNode {
  const { steps, introduction } = play.lab;
  const { prediction, choice, hints = 0, sawSolution } = play.notesOn(step);
  const [isNudged, setNudged] = useState(false);
  const [top, end] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const at = steps.indexOf(step);
  const next = steps[at + 1];
  const isPassed = play.passed.has(step.id);
  const verdict = play.verdicts.value[step.id];
  const stopper = play.stopper.value;
  const { wait, question } = step;

  const isFirstDraw = useRef(true);
  // biome-ignore lint/correctness/useExhaustiveDependencies: whatever was just added is brought into view
  useEffect(() => {
    if (!isFirstDraw.current) end.current?.scrollIntoView({ block: "nearest" });
    isFirstDraw.current = false;
  }, [verdict, hints, sawSolution]);

  function check(): void {
    setNudged(!prediction);
    if (prediction) play.check(step);
    else top.current?.scrollIntoView({ block: "nearest" });
  }

  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: arrow keys scroll only what has the focus */}
      <article class="scroll lab-step stack" tabIndex={0} aria-label={step.title}>
        {at === 0 && (
          <div class="muted">
            <Markdown tokens={introduction} />
          </div>
        )}
        <h2>
          <span class="eyebrow">
            Step {at + 1} of {steps.length}
          </span>
          {step.title}
        </h2>
        <Markdown tokens={step.task} />
        {step.start.shell && <CodeBlock text={step.start.shell} />}
        {step.off.length > 0 && (
          <p class="muted">
            <Inline text={`Optimizer rules that are off in this step: \`${step.off.join("`, `")}\`.`} />
          </p>
        )}
        <div ref={top} class="stack">
          <Choice
            kind="Predict, before you run"
            question={step.predict}
            chosen={prediction}
            isSettled={isPassed}
            onChoose={(prediction) => play.note(step, { prediction })}
          />
          {isNudged && !prediction && (
            <Notice kind="warning">Choose a prediction first. A wrong one costs nothing.</Notice>
          )}
        </div>
        {wait && (
          <div>
            <Button icon={FastForward} disabled={!!stopper} onClick={() => play.waitUntil(wait.until)}>
              {wait.label}
            </Button>
          </div>
        )}
        {question && (
          <Choice
            kind="Answer, after you run"
            question={question}
            chosen={choice}
            isSettled={isPassed}
            onChoose={(choice) => play.note(step, { choice })}
          />
        )}
        <Help play={play} step={step} />
        <div ref={end} class="stack" role="status">
          {verdict && (
            <ul class="lab-findings" aria-label="Checks">
              {verdict.findings.map(({ isMet, text }, at) => (
                <li key={at}>
                  {isMet ? <Check class="good" aria-label="Met" /> : <CircleX class="bad" aria-label="Not met" />}
                  <span>{text}</span>
                </li>
              ))}
            </ul>
          )}
          {isPassed && <Lesson play={play} step={step} />}
        </div>
      </article>
      <div class="lab-actions row">
        {stopper ? (
          <Button onClick={() => stopper.abort()}>
            <Spinner /> Stop
          </Button>
        ) : (
          <Button kind={isPassed ? undefined : "primary"} icon={Check} onClick={check}>
            Check my progress
          </Button>
        )}
        {hints < step.hints.length && !isPassed ? (
          <Button kind="quiet" icon={Lightbulb} onClick={() => play.note(step, { hints: hints + 1 })}>
            Hint {hints + 1} of {step.hints.length}
          </Button>
        ) : (
          !sawSolution && (
            <Button kind="quiet" icon={KeyRound} onClick={() => play.note(step, { sawSolution: true })}>
              Solution
            </Button>
          )
        )}
        <span class="push" />
        {next ? (
          <Button kind={isPassed ? "primary" : "quiet"} onClick={() => play.goTo(next)}>
            Next <ArrowRight />
          </Button>
        ) : (
          <a class={`button ${isPassed ? "primary" : "quiet"}`} href="#/labs">
            Finish
          </a>
        )}
      </div>
    </>
  );
}
