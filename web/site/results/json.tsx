import { ChevronLeft, ChevronRight } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { QueryResult } from "tabquery";
import { formatCount, toJson } from "../../shared/format.js";
import { Button, Scroll } from "../ui/controls.js";

const PAGE = 50;
const MOST_CHARACTERS = 300_000;

export function JsonView({ result }: { result: QueryResult }): VNode {
  const [start, setStart] = useState(0);
  const end = Math.min(start + PAGE, result.rowCount);
  const text = toJson(result.rows(start, end), "  ");
  return (
    <>
      <Scroll key={start} label="Rows as JSON" class="padded">
        <pre>{text.slice(0, MOST_CHARACTERS)}</pre>
        {text.length > MOST_CHARACTERS && <p class="muted">Cut short. Download the result to have all of it.</p>}
      </Scroll>
      {result.rowCount > PAGE && (
        <div class="pager row">
          <span class="muted push">
            {formatCount(start + 1)}–{formatCount(end)} of {formatCount(result.rowCount)}
          </span>
          <Button icon={ChevronLeft} label="Previous rows" disabled={!start} onClick={() => setStart(start - PAGE)} />
          <Button
            icon={ChevronRight}
            label="Next rows"
            disabled={end === result.rowCount}
            onClick={() => setStart(end)}
          />
        </div>
      )}
    </>
  );
}
