// What other pages can change while this one is open.
import { type Publication, page } from "../page";
import { createStore } from "./store";

export const setup = createStore(page.setup);

export const publication = createStore<Publication>({ published: page.published, isPublished: page.isPublished });

export const notePublication = ({ published, isPublished }: Publication): void =>
  publication.set({ published, isPublished });
