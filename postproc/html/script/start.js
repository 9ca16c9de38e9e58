// Runs main.js. The content security policy admits a script that this one adds, with its imports,
// and so need not admit data: URLs at large. Like any module, this waits for the whole document.
const template = /** @type {HTMLTemplateElement} */ (document.getElementById('main-module'));
document.body.append(template.content.cloneNode(true));

export {};
