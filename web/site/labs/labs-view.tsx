// The Labs view, which follows the address, and its card on the first page.

import { CircleAlert, GraduationCap } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Empty, Loading } from "../ui/controls.js";
import { Instructors } from "./instructors.js";
import { LabList } from "./lab-list.js";
import { Player } from "./player.js";
import { useShelf } from "./shelf.js";

const pageInAddress = (): string | undefined => location.hash.split("/")[2];

export function LabsView(): VNode {
  const { value: shelf, error } = useShelf();
  const [page, setPage] = useState(pageInAddress);
  useLayoutEffect(() => {
    const follow = () => setPage(pageInAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  if (error) {
    return (
      <Empty icon={CircleAlert} title="The labs could not be opened">
        {error.message}
      </Empty>
    );
  }
  if (!shelf) return <Loading>Opening the labs</Loading>;
  if (page === "_instructors") return <Instructors shelf={shelf} />;
  const lab = shelf.labs.find(({ id }) => id === page);
  return lab ? <Player key={lab.id} shelf={shelf} lab={lab} /> : <LabList shelf={shelf} />;
}

export function LabsCard(): VNode {
  return (
    <section class="card way">
      <h2>
        <GraduationCap /> Learn in the labs
      </h2>
      <p class="muted">
        Guided labs, from loading a CSV file to mending a skewed join. You predict, run, and are checked at every step.
      </p>
      <div class="row wrap">
        <a class="button primary" href="#/labs/load-sales">
          Start lab 1
        </a>
        <a class="button" href="#/labs">
          See all labs
        </a>
      </div>
    </section>
  );
}
