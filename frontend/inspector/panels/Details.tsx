// The panel beside the topology: the conversation, and the tabs that share its place.
import { Conversation } from "../conversation/Conversation";
import { Completed } from "../conversation/Ending";
import { Composer, Exchanges, Said } from "../conversation/Thread";
import type { TurnActions } from "../conversation/TurnCard";
import { AroundQuestions } from "../conversation/TurnItems";
import { sentence } from "../format";
import type { Page } from "../page";
import type { Snapshot } from "../state/live";
import { type Go, type Place, TABS } from "../state/place";
import type { Scene } from "../state/scene";
import { StateTab } from "../values/StateTab";
import { EventsTab, MemoryTab, OutputTab, UsageTab } from "./Tabs";

interface Props {
  page: Page;
  live: Snapshot;
  scene: Scene;
  hasState: boolean;
  ended: boolean;
  place: Place;
  go: Go;
  actions: TurnActions;
}

const LONG_RUN = 40;

export function Details({ page, live, scene, hasState, ended, place, go, actions }: Props) {
  const replaying = place.at !== null;
  const seq = Math.max(Math.min(place.at ?? live.seq, live.seq), 1);
  const has: Partial<Record<Place["tab"], boolean>> = { state: hasState, memory: !page.observed };
  const panels = {
    output: <OutputTab key={live.reading?.number} page={page} seq={seq} />,
    state: <StateTab rows={live.rows} scene={scene} selected={place.turn} />,
    memory: <MemoryTab page={page} scene={scene} />,
    usage: <UsageTab page={page} scene={scene} />,
    events: <EventsTab key={live.reading?.number} page={page} seq={seq} />,
  };
  return (
    <section className="panel details" aria-label="Details">
      <div className="panel-head">
        <div className="tabs" role="tablist">
          {TABS.filter((tab) => has[tab] !== false || tab === place.tab).map((tab) => (
            <button key={tab} type="button" role="tab" aria-selected={tab === place.tab} onClick={() => go({ tab })}>
              {sentence(tab)}
            </button>
          ))}
        </div>
      </div>
      {place.tab === "conversation" ? (
        <AroundQuestions.Provider value={page}>
          <Conversation
            run={page.id}
            scene={scene}
            drafts={replaying ? undefined : live.drafts}
            selected={place.turn}
            mayAnswer={page.mayAnswer && !replaying}
            brief={replaying && place.turn === null && scene.turns.length > LONG_RUN}
            actions={actions}
            before={
              <>
                <Exchanges exchanges={page.earlier} />
                <Said text={page.task} inputs={page.inputs} />
              </>
            }
            after={
              <>
                {scene.run?.status === "completed" && (
                  <Completed page={page} run={scene.run} onRead={() => go({ tab: "output" })} />
                )}
                {!replaying && <Exchanges exchanges={page.later} />}
              </>
            }
          />
        </AroundQuestions.Provider>
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <div className="panel-body" role="tabpanel" aria-label={sentence(place.tab)} tabIndex={0}>
          {panels[place.tab]}
        </div>
      )}
      {page.mayAct && page.teamUrl && <Composer page={page} ended={ended} />}
    </section>
  );
}
