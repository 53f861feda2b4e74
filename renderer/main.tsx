import { createRoot } from 'react-dom/client';
import { App } from './components/app.tsx';
import { CrashScreen } from './components/crash-screen.tsx';
import { createSocketBridge } from './remote/socket-bridge.ts';
import { createStore, StoreContext } from './state/store.ts';
import '@xterm/xterm/css/xterm.css';
import './styles/tokens.css';
import './styles/base.css';
import './styles/forms.css';
import './styles/sidebar.css';
import './styles/loop.css';

const container = document.getElementById('root');
if (container === null) throw new Error('index.html has no #root');

// The only line that knows the transport.
const store = createStore(window.claudeLoop ?? createSocketBridge());

createRoot(container).render(
  <CrashScreen>
    <StoreContext value={store}>
      <App />
    </StoreContext>
  </CrashScreen>,
);
