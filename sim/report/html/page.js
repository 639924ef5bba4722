'use strict';

const links = [...document.querySelectorAll('nav a') ];

// Most kernels wait as text until they are chosen, which keeps a long report quick.
function show() {
    const chosen = links.find(link => link.hash === location.hash) || links[0];
    const id = chosen.hash.slice(1);
    const waiting = document.getElementById('text-' + id);
    if (waiting)
        waiting.outerHTML = waiting.textContent;
    for (const section of document.querySelectorAll('main > section'))
        section.hidden = section.dataset.id !== id;
    for (const link of links)
        link.classList.toggle('chosen', link === chosen);
    scrollTo(0, 0);
}

/** @param {SVGElement} chart */
function save(chart) {
    const link = document.createElement('a');
    const text = new XMLSerializer().serializeToString(chart);
    link.href = URL.createObjectURL(new Blob([ text ], {type : 'image/svg+xml'}));
    link.download = chart.getAttribute('aria-label').replace(/\W+/g, '-').toLowerCase() + '.svg';
    link.click();
}

addEventListener('click', event => {
    if (event.target.matches('.save'))
        save(event.target.parentElement.querySelector('svg'));
});

addEventListener('input', event => {
    const wanted = event.target.value.toLowerCase();
    for (const link of links)
        link.hidden = !link.textContent.toLowerCase().includes(wanted);
});

if (links.length) {
    addEventListener('hashchange', show);
    show();
}
