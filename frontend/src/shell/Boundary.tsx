import { Component, type ReactNode } from "react";
import { Banner, explain } from "../kit/Banner";
import { Button } from "../kit/Button";

/** Keeps a fault in one pane from blanking the window. */
export class Boundary extends Component<{ children: ReactNode }, { failure?: string }> {
  override state: { failure?: string } = {};

  static getDerivedStateFromError(error: unknown): { failure: string } {
    return { failure: explain(error).cause };
  }

  override render(): ReactNode {
    if (this.state.failure === undefined) {
      return this.props.children;
    }
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <Banner flush tone="bad" title="This part of the page has failed" action={reload}>
        Your sandboxes are not affected. The cause: {this.state.failure}
      </Banner>
    );
  }
}
