import { Dialog } from "../../site/Dialog";
import { Report } from "./Report";

interface Props {
  url: string;
  onPublish: () => void;
  onClose: () => void;
}

export default function Publishing({ url, onPublish, onClose }: Props) {
  return (
    <Dialog className="publishing" title="Publish with these routes?" onClose={onClose}>
      <p className="muted">
        Nothing is published yet. The draft’s routes are tested against the published version; you need not wait.
      </p>
      <Report url={url} />
      <div className="form-actions">
        <button type="button" className="button quiet" onClick={onClose}>
          Not yet
        </button>
        <button type="button" className="button primary" onClick={onPublish}>
          Publish now
        </button>
      </div>
    </Dialog>
  );
}
