import "./kit/theme.css";
import "./kit/kit.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queryClient } from "./data/queries";
import { openSession } from "./data/session";
import { onDesktop, reportFocus } from "./desktop";
import { navigate } from "./routes";
import { App } from "./shell/App";

onDesktop("route", navigate);
reportFocus();
void openSession();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>,
  );
}
