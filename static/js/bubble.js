"use strict";(()=>{var p=`
:host { all: initial; }
button { position: fixed; z-index: 2147483000; inset: auto 20px 20px auto; display: grid; place-items: center;
  width: 56px; height: 56px; padding: 0; border: 0; border-radius: 50%; background: #4f46e5; color: #fff;
  box-shadow: 0 4px 16px #0004; cursor: pointer; }
button:focus-visible { outline: 3px solid #4f46e5; outline-offset: 3px; }
button.news::after { content: ""; position: absolute; inset: 0 0 auto auto; width: 12px; height: 12px;
  border: 2px solid #fff; border-radius: 50%; background: #dc2626; }
iframe { position: fixed; z-index: 2147483001; inset: auto 20px 88px auto; width: 400px;
  height: min(640px, calc(100dvh - 108px)); border: 0; border-radius: 14px; background: Canvas;
  color-scheme: light dark; box-shadow: 0 0 0 1px #8884, 0 12px 40px #0004; }
@media (max-width: 520px), (max-height: 480px) {
  iframe { inset: 0; width: 100%; height: 100dvh; border-radius: 0; }
}
@media print { button, iframe { display: none; } }`,m="M21 12a8 8 0 0 1-11.6 7.1L4 20.5l1.4-4.9A8 8 0 1 1 21 12Z",f="m6 9 6 6 6-6",c=document.currentScript,i=new URL(".",c.src);i.hash=String(new URLSearchParams({site:location.origin,token:c.dataset.token??""}));var l=`swarmstudio-open:${i.pathname}`,a=document.createElement("swarmstudio-chat"),s=a.attachShadow({mode:"open"}),n=s.appendChild(document.createElement("button")),u=n.appendChild(document.createElementNS("http://www.w3.org/2000/svg","svg")),b=u.appendChild(document.createElementNS("http://www.w3.org/2000/svg","path")),e;function r(t,o=!0){let d=()=>{!o||e?.hidden||(e?.focus(),e?.contentWindow?.postMessage("focus",i.origin))};t&&!e&&(e=s.appendChild(Object.assign(document.createElement("iframe"),{title:"Chat",src:i.href})),e.addEventListener("load",d)),e&&(e.hidden=!t),n.className="",n.setAttribute("aria-expanded",String(t)),n.setAttribute("aria-label","Chat"),b.setAttribute("d",t?f:m),t?d():o&&n.focus();try{sessionStorage.setItem(l,t?"1":"")}catch{}}function w(){try{return sessionStorage.getItem(l)==="1"}catch{return!1}}var h=new CSSStyleSheet;h.replaceSync(p);s.adoptedStyleSheets=[h];var x={viewBox:"0 0 24 24",width:"28",fill:"none",stroke:"currentColor","stroke-width":"2"};for(let[t,o]of Object.entries({...x,"stroke-linejoin":"round"}))u.setAttribute(t,o);n.addEventListener("click",()=>r(!e||e.hidden===!0));addEventListener("message",({source:t,data:o})=>{!e||t!==e.contentWindow||(o==="close"&&r(!1),o==="news"&&e.hidden&&(n.className="news",n.setAttribute("aria-label","Chat, with a new reply")))});r(w(),!1);document.body?document.body.append(a):addEventListener("DOMContentLoaded",()=>document.body.append(a));})();
